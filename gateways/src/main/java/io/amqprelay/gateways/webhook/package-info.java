/** Calls back over HTTP, one attempt at a time. Queues and retries are the gateway host's. */
@NullMarked
package io.amqprelay.gateways.webhook;

import org.jspecify.annotations.NullMarked;

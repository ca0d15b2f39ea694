/** Publishes a gateway's events to the broker, with confirms and back pressure. */
@NullMarked
package io.amqprelay.gateways.publish;

import org.jspecify.annotations.NullMarked;

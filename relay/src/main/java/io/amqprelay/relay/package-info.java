/** Stores messages from RabbitMQ in CouchDB. {@link io.amqprelay.relay.Relay} runs it. */
@NullMarked
package io.amqprelay.relay;

import org.jspecify.annotations.NullMarked;

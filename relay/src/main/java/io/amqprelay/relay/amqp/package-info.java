/** Connections to RabbitMQ. They never recover by themselves: their owner opens a new one. */
@NullMarked
package io.amqprelay.relay.amqp;

import org.jspecify.annotations.NullMarked;

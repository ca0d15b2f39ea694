/**
 * Listeners: from a queue's deliveries to the store and back to an ack, and keeping each one as the
 * config document says. {@link io.amqprelay.relay.listener.Listeners} is the way in.
 */
@NullMarked
package io.amqprelay.relay.listener;

import org.jspecify.annotations.NullMarked;

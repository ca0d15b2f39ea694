/** Consumes from queues, hands each delivery to a database writer, and sends the acks. */
@NullMarked
package io.amqprelay.relay.consume;

import org.jspecify.annotations.NullMarked;

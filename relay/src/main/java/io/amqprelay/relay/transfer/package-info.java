/**
 * Moves stored messages out of CouchDB and back: to a file, from a file, and to RabbitMQ. It needs
 * no running relay, and changes no stored message.
 */
@NullMarked
package io.amqprelay.relay.transfer;

import org.jspecify.annotations.NullMarked;

/**
 * Sends stored messages back to RabbitMQ: any selection, or dead letters with their states. It
 * needs no running relay, and changes no stored message.
 */
@NullMarked
package io.amqprelay.relay.replay;

import org.jspecify.annotations.NullMarked;

/**
 * Moves stored messages to a file and back, with the states of dead letters. It needs no running
 * relay.
 */
@NullMarked
package io.amqprelay.relay.transfer;

import org.jspecify.annotations.NullMarked;

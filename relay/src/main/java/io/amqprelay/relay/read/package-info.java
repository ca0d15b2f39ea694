/**
 * Reads stored messages: pages of a selection, the list of feeds, events, and new messages as they
 * come. Start at {@code MessageReader}.
 */
@NullMarked
package io.amqprelay.relay.read;

import org.jspecify.annotations.NullMarked;

/** Reads stored messages: pages of a feed, the list of feeds, and new messages as they come. */
@NullMarked
package io.amqprelay.relay.read;

import org.jspecify.annotations.NullMarked;

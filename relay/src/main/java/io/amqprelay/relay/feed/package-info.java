/** Reads feeds from a message database: pages through the view, and a live tail. */
@NullMarked
package io.amqprelay.relay.feed;

import org.jspecify.annotations.NullMarked;

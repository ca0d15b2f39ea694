/** The gateway {@code http}: routes to publish, list, subscribe to and replay events. */
@NullMarked
package io.amqprelay.http.events;

import org.jspecify.annotations.NullMarked;

/**
 * Gives new messages to many subscribers, from one {@code _changes} reader for each database. Start
 * at {@code LiveMessages}.
 */
@NullMarked
package io.amqprelay.relay.live;

import org.jspecify.annotations.NullMarked;

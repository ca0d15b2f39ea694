/**
 * Deletes second copies of a message, which the leader finds in {@code _changes}. No ack waits for
 * this. <em>Twins</em> are two first revisions of one document, written through different nodes of
 * a cluster. A <em>boundary repeat</em> is one id in two databases, written by two relays at once
 * on either side of a period's end. Start at {@code RepeatScan}.
 */
@NullMarked
package io.amqprelay.store.repeats;

import org.jspecify.annotations.NullMarked;

/**
 * The index of a message database, which is the database {@code <db>-index}. It is made from {@code
 * _changes} alone, and is no part of an ack's path.
 *
 * <p>A <em>block</em> is a compressed copy of about a thousand messages, with a summary that says
 * which feeds and words it may have. A block never changes: an edit or a deletion makes a new one.
 * The <em>head</em> is the one document that changes. It lists the blocks, holds the messages that
 * do not fill a block yet, and says how far {@code _changes} has been read. A query applies the
 * later changes in memory, by the code with which the leader applies them before it saves.
 *
 * <p>All content is encrypted with a key that is kept in the message database, so only those who
 * may read the messages can read the index. Start at {@code DatabaseIndex}.
 */
@NullMarked
package io.amqprelay.store.index;

import org.jspecify.annotations.NullMarked;

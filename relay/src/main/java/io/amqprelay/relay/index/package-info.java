/**
 * The index of a message database, which is the database {@code <db>-index}. It is made from {@code
 * _changes} alone, and is no part of an ack's path.
 *
 * <p>A view costs CouchDB much for each document and little for each row, so a thousand or more
 * messages go into one {@code Segment}, and the views are over those. Segments are numbered and
 * never change. The {@code IndexHead} names the last one, and holds what is not yet enough for
 * another. {@code Indexer} writes them, and {@code IndexSnapshot} reads them.
 */
@NullMarked
package io.amqprelay.relay.index;

import org.jspecify.annotations.NullMarked;

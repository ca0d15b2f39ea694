/** The one reader of CouchDB's {@code _changes}, for the index, followers, repeats and erasing. */
@NullMarked
package io.amqprelay.store.changes;

import org.jspecify.annotations.NullMarked;

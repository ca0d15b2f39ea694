/**
 * Writes documents to CouchDB, and says of each whether a write quorum holds it. Start at {@code
 * RowClassifier}, which decides that.
 */
@NullMarked
package io.amqprelay.store.append;

import org.jspecify.annotations.NullMarked;

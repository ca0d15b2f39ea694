/**
 * Makes stores in CouchDB from the parts in the other packages, and runs their upkeep. Only the
 * code that assembles a relay or a command uses it.
 */
@NullMarked
package io.amqprelay.store.open;

import org.jspecify.annotations.NullMarked;

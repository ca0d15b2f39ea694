/**
 * Removes messages for good: finds them, purges them, and has CouchDB rewrite every file that held
 * them. It needs a server admin, and no relay.
 */
@NullMarked
package io.amqprelay.store.erase;

import org.jspecify.annotations.NullMarked;

/** Who did what: the records of changes, retries, exports and erasures, in the config database. */
@NullMarked
package io.amqprelay.relay.history;

import org.jspecify.annotations.NullMarked;

/**
 * The queue in which a body that {@code drop} cannot redact waits, since CouchDB must not get it.
 */
@NullMarked
package io.amqprelay.relay.unredacted;

import org.jspecify.annotations.NullMarked;

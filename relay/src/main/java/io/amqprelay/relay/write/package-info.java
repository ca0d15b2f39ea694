/**
 * Writes documents to CouchDB, and decides which deliveries are acked. It knows nothing of the
 * broker.
 */
@NullMarked
package io.amqprelay.relay.write;

import org.jspecify.annotations.NullMarked;

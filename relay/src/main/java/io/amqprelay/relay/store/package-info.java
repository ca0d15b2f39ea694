/**
 * From documents to CouchDB's confirmation: batches, retries, setting aside, and the bound on
 * memory. It knows nothing of the broker. {@link io.amqprelay.relay.store.Writer} decides what is
 * acked.
 */
@NullMarked
package io.amqprelay.relay.store;

import org.jspecify.annotations.NullMarked;

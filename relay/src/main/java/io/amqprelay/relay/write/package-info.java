/**
 * Decides which deliveries are acked. It knows nothing of the broker, and reaches CouchDB only
 * through the store's {@link io.amqprelay.store.Appender}, so it is tested without servers. Start
 * at {@link io.amqprelay.relay.write.BatchWriter}.
 */
@NullMarked
package io.amqprelay.relay.write;

import org.jspecify.annotations.NullMarked;

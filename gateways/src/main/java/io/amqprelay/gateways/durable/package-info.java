/**
 * What a gateway stores in CouchDB and the broker: its durable subscriptions, with their deliveries
 * and retries, and its settings. It sends through {@code publish}.
 */
@NullMarked
package io.amqprelay.gateways.durable;

import org.jspecify.annotations.NullMarked;

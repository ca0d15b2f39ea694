package io.amqprelay.relay.replay;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.store.StoredMessage;

/**
 * A copy of a stored message, ready to be published.
 *
 * @param given its properties before the relay's own headers, as a document has them
 * @param exact whether the body is the sender's bytes, and not only the stored value
 */
@SuppressWarnings("ArrayRecordComponent") // Published, never compared.
record MessageCopy(
    StoredMessage stored,
    RepublishTarget.Place place,
    String routingKey,
    JsonNode given,
    BasicProperties properties,
    byte[] body,
    boolean exact) {}

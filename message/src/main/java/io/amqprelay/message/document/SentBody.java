package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * A stored body as a consumer is to get it again.
 *
 * @param properties the message's; they declare another type if the value could not be given its
 *     own
 * @param exact whether these are the sender's bytes, or what a {@code drop} left of them. Otherwise
 *     they only have the stored value.
 */
@SuppressWarnings("ArrayRecordComponent") // Sent, never compared.
public record SentBody(byte[] bytes, ObjectNode properties, boolean exact) {}

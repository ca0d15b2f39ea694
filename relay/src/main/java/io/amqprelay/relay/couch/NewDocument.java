package io.amqprelay.relay.couch;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import java.util.Map;

/**
 * A new document, ready to be written.
 *
 * @param json an object that has the {@code _id}, and ends with its closing brace
 * @param attachments by names that need no escaping
 */
@SuppressWarnings("ArrayRecordComponent") // Written, never compared.
public record NewDocument(String id, byte[] json, Map<String, byte[]> attachments) {
  public static NewDocument of(ObjectNode json, Map<String, byte[]> attachments) {
    return new NewDocument(json.path("_id").asText(), Json.bytes(json), attachments);
  }

  /** The bytes that it holds in memory. */
  public long size() {
    long size = json.length;
    for (byte[] attachment : attachments.values()) {
      size += attachment.length;
    }
    return size;
  }
}

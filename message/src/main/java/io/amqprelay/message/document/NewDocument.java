package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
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

  /** About how many bytes it takes in a request, where attachments are base64. */
  public long encodedSize() {
    long size = json.length;
    for (byte[] attachment : attachments.values()) {
      size += attachment.length * 4L / 3;
    }
    return size;
  }
}

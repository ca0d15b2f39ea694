package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.Map;

/**
 * A stored document as a message again.
 *
 * @param exact see {@link SentBody}
 */
@SuppressWarnings("ArrayRecordComponent") // Published, never compared.
public record RestoredMessage(BasicProperties properties, byte[] body, boolean exact) {
  /**
   * The message with some headers more.
   *
   * @throws IOException if the document is not as a listener writes it, or has no body
   */
  public static RestoredMessage of(
      JsonNode document, Attachments attachments, Map<String, String> added, boolean withUserId)
      throws IOException {
    SentBody body = new StoredBody(document, attachments).sent();
    if (body == null) {
      throw new IOException(
          document.has("body") ? "its body does not fit its format" : "its body was not stored");
    }
    ObjectNode properties = body.properties();
    ObjectNode headers =
        properties.get("headers") instanceof ObjectNode own ? own : properties.putObject("headers");
    added.forEach(headers::put);
    if (!withUserId) {
      properties.remove("user_id");
    }
    JsonNode types = Json.tree(document.path(HeaderTypes.FIELD));
    return new RestoredMessage(
        new RestoredProperties(properties, types), body.bytes(), body.exact());
  }
}

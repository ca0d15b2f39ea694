package io.amqprelay.message.select;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.MessageFields;
import io.amqprelay.message.words.Words;

/**
 * The values that a search looks at: those of the body, the headers, the properties and the routing
 * key.
 */
public final class MessageValues {
  private MessageValues() {}

  /** Returns what the body is; a body that was not kept counts as binary. */
  public static BodyValues.Kind forEach(MessageContent message, BodyValues.Visitor visitor) {
    BodyText text = message.text();
    BodyValues.Kind kind =
        text == null ? BodyValues.Kind.BINARY : BodyValues.forEach(text, visitor);
    ofEnvelope(message.envelope(), visitor);
    return kind;
  }

  /** Whether it has headers whose values are unknown, since their table could not be parsed. */
  public static boolean hasUnreadHeaders(JsonNode envelope) {
    return envelope.path("properties").path("headers").has(MessageFields.UNREADABLE_HEADERS);
  }

  public static void ofEnvelope(JsonNode envelope, BodyValues.Visitor visitor) {
    ofTree(envelope.path("routing_key"), visitor);
    ofTree(Json.tree(envelope.path("properties")), visitor);
  }

  private static void ofTree(JsonNode value, BodyValues.Visitor visitor) {
    if (value.isNumber()) {
      visitor.number(Words.number(value.asText()));
    } else if (value.isTextual() || value.isBoolean()) {
      visitor.text(value.asText());
    } else {
      value.forEach(inner -> ofTree(inner, visitor));
    }
  }
}

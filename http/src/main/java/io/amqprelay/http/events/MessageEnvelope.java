package io.amqprelay.http.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads {@code {"topic", "key", "data", "plugin"}}. The data's JSON is cut out of the body and not
 * parsed into a tree, so it stays exactly as it was sent. No error quotes a value: one is a key.
 */
final class MessageEnvelope {
  private static final List<String> KEYS = List.of("topic", "key", "data", "plugin");

  /** A string's text, or any other value's JSON. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Member(JsonToken kind, byte[] bytes) {
    boolean isString() {
      return kind == JsonToken.VALUE_STRING;
    }
  }

  private MessageEnvelope() {}

  static Message read(byte[] body) {
    Map<String, Member> members = members(body);
    Member topic = members.get("topic");
    Member data = members.get("data");
    Member plugin = members.get("plugin");
    if (topic == null || !topic.isString()) {
      throw new ConfigException("topic", "must be the event's name, as a string");
    }
    if (data == null) {
      throw new ConfigException("data", "is missing; give the event's body");
    }
    Message message =
        Message.of(new String(topic.bytes, UTF_8), data.bytes)
            .withContentType(data.isString() ? "text/plain; charset=utf-8" : "application/json");
    if (plugin == null || plugin.kind == JsonToken.VALUE_NULL) {
      return message;
    }
    if (plugin.bytes.length > Message.PLUGIN_BYTES) {
      throw new ConfigException("plugin", "must have at most " + Message.PLUGIN_BYTES + " bytes");
    }
    return message.withPlugin(
        plugin.isString()
            ? Json.object().textNode(new String(plugin.bytes, UTF_8))
            : Json.readCommand(plugin.bytes));
  }

  private static Map<String, Member> members(byte[] body) {
    Map<String, Member> members = new HashMap<>();
    try (JsonParser parser = Json.MAPPER.createParser(body)) {
      if (parser.nextToken() != JsonToken.START_OBJECT || offset(parser.currentLocation()) < 0) {
        throw new ConfigException("the body must be a JSON object in UTF-8, with topic and data");
      }
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        if (!KEYS.contains(name)) {
          throw new ConfigException(name, "unknown key; use " + String.join(", ", KEYS));
        }
        if (members.put(name, value(name, parser, body)) != null) {
          throw new ConfigException(name, "is there twice; keep one");
        }
      }
      if (parser.nextToken() != null) {
        throw new ConfigException("the body has more after its JSON object");
      }
    } catch (IOException e) {
      JsonLocation at = e instanceof JsonProcessingException json ? json.getLocation() : null;
      throw new ConfigException(
          at == null
              ? "not valid JSON, or nested too deeply"
              : "not valid JSON at line " + at.getLineNr() + ", column " + at.getColumnNr());
    }
    return members;
  }

  private static Member value(String name, JsonParser parser, byte[] body) throws IOException {
    JsonToken kind = parser.nextToken();
    if (kind.isScalarValue()) {
      return new Member(kind, Fields.checkText(parser.getText(), name).getBytes(UTF_8));
    }
    int start = offset(parser.currentTokenLocation());
    parser.skipChildren();
    return new Member(kind, Arrays.copyOfRange(body, start, offset(parser.currentLocation())));
  }

  private static int offset(JsonLocation location) {
    return (int) location.getByteOffset();
  }
}

package io.amqprelay.message.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One JSON value, as a range of the UTF-8 text that contains it. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record JsonSlice(byte[] utf8, int start, int end) {

  /** A parser on the value's first token. */
  JsonParser open() throws IOException {
    JsonParser parser = Json.BODIES.createParser(utf8, start, bytes());
    parser.nextToken();
    return parser;
  }

  int bytes() {
    return end - start;
  }

  /** Exactly as the message has it, so that no digit is lost. */
  String json() {
    return new String(utf8, start, bytes(), UTF_8).strip();
  }

  /** A string's content, the JSON of anything else, and null for JSON's null. */
  @Nullable String text() throws IOException {
    try (JsonParser parser = open()) {
      return parser.hasToken(JsonToken.VALUE_NULL)
          ? null
          : parser.hasToken(JsonToken.VALUE_STRING) ? parser.getText() : json();
    }
  }
}

package io.amqprelay.message.drop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * Cuts values out of JSON text in one pass. It builds no tree, so what stays keeps its spelling.
 */
final class JsonRedactor {
  private static final byte[] NULL = "null".getBytes(UTF_8);

  private final byte[] json;
  private final JsonParser parser;

  /** The offsets of the bytes to leave out. */
  private final BitSet cut = new BitSet();

  /** The offsets at which a null takes the place of a list's item. */
  private final BitSet nulls = new BitSet();

  private JsonRedactor(byte[] json, JsonParser parser) {
    this.json = json;
    this.parser = parser;
  }

  static byte[] without(RemainingPaths paths, byte[] json) throws IOException {
    try (JsonParser parser = Json.BODIES.createParser(json)) {
      JsonToken first = parser.nextToken();
      if (first == null || !first.isStructStart()) {
        throw new JsonParseException(parser, "it is neither an object nor a list");
      }
      JsonRedactor redactor = new JsonRedactor(json, parser);
      redactor.value(paths);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "there is more after the first value");
      }
      return redactor.rest();
    }
  }

  /** Reads to the value's last token. */
  private void value(RemainingPaths paths) throws IOException {
    if (paths.isEmpty()) {
      parser.skipChildren();
    } else if (parser.isExpectedStartObjectToken()) {
      object(paths);
    } else if (parser.isExpectedStartArrayToken()) {
      list(paths);
    }
  }

  private void object(RemainingPaths paths) throws IOException {
    int firstDropped = -1;
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      RemainingPaths inner = paths.inField(parser.currentName());
      if (inner == null && firstDropped < 0) {
        firstDropped = tokenStart();
      } else if (inner != null && firstDropped >= 0) {
        cut.set(firstDropped, tokenStart());
        firstDropped = -1;
      }
      parser.nextToken();
      value(requireNonNullElse(inner, RemainingPaths.NONE));
    }
    if (firstDropped >= 0) {
      cut.set(separatorBefore(firstDropped), tokenStart());
    }
  }

  private void list(RemainingPaths paths) throws IOException {
    parser.nextToken();
    for (int count = 0; !parser.hasToken(JsonToken.END_ARRAY); count++) {
      RemainingPaths inner = paths.inItem(count);
      int start = tokenStart();
      value(requireNonNullElse(inner, RemainingPaths.NONE));
      parser.nextToken();
      if (inner == null) {
        nulls.set(start);
        cut.set(start, separatorBefore(tokenStart()));
      }
    }
  }

  private int tokenStart() {
    return (int) parser.currentTokenLocation().getByteOffset();
  }

  /** The offset of the comma before a token, or the token's own if it follows none. */
  private int separatorBefore(int token) {
    int at = token - 1;
    while (Character.isWhitespace(json[at])) {
      at--;
    }
    return json[at] == ',' ? at : token;
  }

  private byte[] rest() {
    if (cut.isEmpty()) {
      return json;
    }
    ByteBuffer rest =
        ByteBuffer.allocate(json.length - cut.cardinality() + NULL.length * nulls.cardinality());
    int kept = 0;
    for (int start = cut.nextSetBit(0); start >= 0; start = cut.nextSetBit(kept)) {
      rest.put(json, kept, start - kept);
      if (nulls.get(start)) {
        rest.put(NULL);
      }
      kept = cut.nextClearBit(start);
    }
    return rest.put(json, kept, json.length - kept).array();
  }
}

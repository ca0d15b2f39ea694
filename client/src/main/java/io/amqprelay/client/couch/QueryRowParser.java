package io.amqprelay.client.couch;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.StringWriter;

/**
 * Reads a query's row. The tree of {@code [{},{},...]} is thirty times the size of its text, so a
 * document's field that has very many values stays text: a node that can only be written out.
 */
final class QueryRowParser {
  /** Enough for the longest list of feeds. */
  private static final int TREE_TOKENS = 20_000;

  private QueryRowParser() {}

  static ObjectNode read(JsonParser parser) throws IOException {
    ObjectNode row = Json.object();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      parser.nextToken();
      if (key.equals("docs") && parser.isExpectedStartArrayToken()) {
        // A row of _bulk_get has a list of revisions, each under "ok".
        ArrayNode revisions = row.putArray(key);
        while (parser.nextToken() == JsonToken.START_OBJECT) {
          revisions.add(read(parser));
        }
      } else {
        boolean document =
            (key.equals("doc") || key.equals("ok")) && parser.isExpectedStartObjectToken();
        row.set(key, document ? document(parser) : parser.readValueAsTree());
      }
    }
    return row;
  }

  private static ObjectNode document(JsonParser parser) throws IOException {
    ObjectNode document = Json.object();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      document.set(
          key, parser.nextToken().isStructStart() ? container(parser) : parser.readValueAsTree());
    }
    return document;
  }

  private static JsonNode container(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    int tokens = 1;
    try (JsonGenerator copy = Json.MAPPER.createGenerator(text)) {
      copy.copyCurrentEvent(parser);
      for (; !copy.getOutputContext().inRoot(); tokens++) {
        parser.nextToken();
        copy.copyCurrentEvent(parser);
      }
    }
    return tokens <= TREE_TOKENS
        ? Json.MAPPER.readTree(text.toString())
        : JsonNodeFactory.instance.rawValueNode(new RawValue(text.toString()));
  }
}

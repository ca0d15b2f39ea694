package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The documents of one answer, and about how much memory they take. Not thread-safe. */
final class DocumentBuffer {
  private static final int FULL_BYTES = 4 << 20;
  private static final long NODE_BYTES = 48;

  private final List<JsonNode> documents = new ArrayList<>();
  private long weight;

  void add(JsonNode document) {
    documents.add(document);
    weight += weigh(document);
  }

  /** Whether it should take no more, however few it has. */
  boolean isFull() {
    return weight >= FULL_BYTES;
  }

  List<JsonNode> documents() {
    return documents;
  }

  static long weigh(JsonNode value) {
    if (value instanceof POJONode node && node.getPojo() instanceof RawValue text) {
      return text.rawValue().toString().length();
    }
    long weight = NODE_BYTES + (value.isTextual() ? value.textValue().length() : 0);
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      weight += field.getKey().length();
    }
    for (JsonNode inner : value) {
      weight += weigh(inner);
    }
    return weight;
  }
}

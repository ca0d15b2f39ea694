package io.amqprelay.store.changes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.Map;

/** About how much memory a document's tree takes. */
public final class DocumentSize {
  private static final long NODE_BYTES = 48;

  private DocumentSize() {}

  public static long of(JsonNode value) {
    if (value instanceof POJONode node && node.getPojo() instanceof RawValue text) {
      return text.rawValue().toString().length();
    }
    long weight = NODE_BYTES + (value.isTextual() ? value.textValue().length() : 0);
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      weight += field.getKey().length();
    }
    for (JsonNode inner : value) {
      weight += of(inner);
    }
    return weight;
  }
}

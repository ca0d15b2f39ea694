package io.amqprelay.message.path;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a JSON value that some conditions can reach. Not thread-safe. */
public final class FieldTree {
  private final Map<String, FieldTree> fields = new HashMap<>();
  private @Nullable FieldTree items;
  private boolean whole;

  /** Adds a field of an object, and returns its tree. */
  public FieldTree field(String name) {
    return fields.computeIfAbsent(name, unused -> new FieldTree());
  }

  /** Adds the items of a list, and returns their tree. */
  public FieldTree items() {
    if (items == null) {
      items = new FieldTree();
    }
    return items;
  }

  public void addAll() {
    whole = true;
  }

  public boolean isWhole() {
    return whole;
  }

  /**
   * Copies these parts of the value that starts at the parser's token. Numbers keep their spelling.
   */
  public void copy(JsonParser json, JsonGenerator copy) throws IOException {
    if (json.isExpectedStartObjectToken()) {
      copy.writeStartObject();
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        FieldTree inner = whole ? this : fields.get(name);
        json.nextToken();
        if (inner == null) {
          json.skipChildren();
        } else {
          copy.writeFieldName(name);
          inner.copy(json, copy);
        }
      }
      copy.writeEndObject();
    } else if (json.isExpectedStartArrayToken()) {
      FieldTree inner = whole ? this : items;
      copy.writeStartArray();
      while (json.nextToken() != JsonToken.END_ARRAY) {
        if (inner == null) {
          json.skipChildren();
        } else {
          inner.copy(json, copy);
        }
      }
      copy.writeEndArray();
    } else if (json.currentToken().isNumeric()) {
      copy.writeNumber(json.getText());
    } else {
      copy.copyCurrentEvent(json);
    }
  }
}

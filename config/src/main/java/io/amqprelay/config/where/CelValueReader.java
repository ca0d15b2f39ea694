package io.amqprelay.config.where;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.cel.common.values.NullValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Builds CEL's values from the used parts of one JSON value, up to a limit. */
final class CelValueReader {
  static final int MAX_VALUES = 100_000;
  static final int MAX_CHARACTERS = 4 << 20;

  private int values;
  private long characters;

  /** Whether something was left out, so that what was built must not be used. */
  boolean isOverLimit() {
    return values > MAX_VALUES || characters > MAX_CHARACTERS;
  }

  /** Reads the value that starts at the parser's token, and stops on its last token. */
  Object read(JsonParser json, UsedFields used) throws IOException {
    values++;
    return switch (json.currentToken()) {
      case START_OBJECT -> object(json, used);
      case START_ARRAY -> list(json, used);
      case VALUE_NULL -> NullValue.NULL_VALUE;
      case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
      case VALUE_NUMBER_FLOAT -> json.getDoubleValue();
      case VALUE_NUMBER_INT ->
          json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? (Object) json.getDoubleValue()
              : (Object) json.getLongValue();
      default -> {
        characters += json.getTextLength();
        yield isOverLimit() ? "" : json.getText();
      }
    };
  }

  private Map<String, Object> object(JsonParser json, UsedFields used) throws IOException {
    Map<String, Object> object = new LinkedHashMap<>();
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String name = json.currentName();
      UsedFields field = used.field(name);
      json.nextToken();
      if (field == null || isOverLimit()) {
        json.skipChildren();
      } else {
        characters += name.length();
        object.put(name, read(json, field));
      }
    }
    return object;
  }

  private List<Object> list(JsonParser json, UsedFields used) throws IOException {
    List<Object> list = new ArrayList<>();
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (used.isWhole() && !isOverLimit()) {
        list.add(read(json, used));
      } else {
        json.skipChildren();
      }
    }
    return list;
  }
}

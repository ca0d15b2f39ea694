package io.amqprelay.message.where;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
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

  /** The used parts are too large. The parser cannot go on. */
  static final class TooLargeException extends IOException {
    private static final long serialVersionUID = 1;
  }

  private int values;
  private long characters;

  /** Reads the value that starts at the parser's token, and stops on its last token. */
  Object read(JsonParser json, UsedFields used) throws IOException {
    if (++values > MAX_VALUES) {
      throw new TooLargeException();
    }
    return switch (json.currentToken()) {
      case START_OBJECT -> object(json, used);
      case START_ARRAY -> list(json, used);
      case VALUE_NULL -> NullValue.NULL_VALUE;
      case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
      case VALUE_NUMBER_FLOAT -> json.getDoubleValue();
      case VALUE_NUMBER_INT ->
          json.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? LargeInteger.celValue(json.getBigIntegerValue())
              : (Object) json.getLongValue();
      default -> text(json);
    };
  }

  private String text(JsonParser json) throws IOException {
    try {
      count(json.getTextLength());
      return json.getText();
    } catch (StreamConstraintsException longString) {
      throw new TooLargeException();
    }
  }

  private void count(int length) throws TooLargeException {
    characters += length;
    if (characters > MAX_CHARACTERS) {
      throw new TooLargeException();
    }
  }

  private Map<String, Object> object(JsonParser json, UsedFields used) throws IOException {
    Map<String, Object> object = new LinkedHashMap<>();
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String name = json.currentName();
      UsedFields field = used.field(name);
      json.nextToken();
      if (field == null) {
        json.skipChildren();
      } else {
        count(name.length());
        object.put(name, read(json, field));
      }
    }
    return object;
  }

  private List<Object> list(JsonParser json, UsedFields used) throws IOException {
    List<Object> list = new ArrayList<>();
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (used.isWhole()) {
        list.add(read(json, used));
      } else {
        json.skipChildren();
      }
    }
    return list;
  }
}

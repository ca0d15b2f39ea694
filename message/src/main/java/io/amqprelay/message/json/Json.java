package io.amqprelay.message.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** The product's one JSON set-up. */
public final class Json {
  /** How large a command or a spec may be. */
  public static final int COMMAND_BYTES = 1 << 20;

  /** How deep a command or a spec may nest. */
  public static final int COMMAND_DEPTH = 32;

  /** For what CouchDB holds, which may have strings and names of any length. */
  public static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxStringLength(Integer.MAX_VALUE)
                      .maxNameLength(Integer.MAX_VALUE)
                      .build())
              .build());

  /**
   * For messages' bodies, in which Python's {@code NaN} and {@code Infinity} are numbers. A string
   * is held whole only when it is asked for, and may then have 16 Mi characters.
   */
  public static final JsonFactory BODIES = bodyParsers(16 << 20);

  private static final JsonFactory COMMANDS =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(COMMAND_DEPTH).build())
          .build();

  private Json() {}

  /** Like {@link #BODIES}, with another limit on a string's or a name's length. */
  public static JsonFactory bodyParsers(int longestString) {
    return JsonFactory.builder()
        .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
        .streamReadConstraints(
            StreamReadConstraints.builder()
                .maxStringLength(longestString)
                .maxNameLength(longestString)
                .build())
        .build();
  }

  public static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  public static ArrayNode array() {
    return JsonNodeFactory.instance.arrayNode();
  }

  /**
   * Reads a command or a spec in any Unicode encoding, with or without a byte order mark.
   *
   * @throws ConfigException naming the position, if it is not one JSON value within the limits
   */
  public static JsonNode readCommand(byte[] bytes) {
    try (JsonParser parser = COMMANDS.createParser(bytes)) {
      JsonNode value =
          MAPPER.reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(parser);
      if (value == null || value.isMissingNode()) {
        throw new ConfigException("not JSON: it is empty");
      }
      return value;
    } catch (JsonProcessingException e) {
      throw new ConfigException("not valid JSON" + position(e.getLocation()) + ": " + cause(e));
    } catch (IOException e) {
      throw new ConfigException("not JSON text: " + e.getMessage());
    }
  }

  /** Words to follow a complaint, such as " at line 2, column 1". Empty if it is not known. */
  public static String position(@Nullable JsonLocation at) {
    return at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
  }

  /** Jackson's message without its asides, which name Java classes and settings. */
  private static String cause(JsonProcessingException e) {
    return e.getOriginalMessage()
        .replaceAll(
            "(?s), from `.*`|: enable `.*"
                + "| \\((start marker|bound as|for \\w+ starting|not recognized|consider enabling).*",
            "");
  }

  /** Reads JSON that the relay or CouchDB wrote. */
  public static JsonNode read(byte[] json) {
    try {
      return MAPPER.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The value as a tree, also if it is a query's field of so many values that it is held as text.
   */
  public static JsonNode tree(JsonNode value) {
    return value.isPojo() ? read(bytes(value)) : value;
  }

  public static byte[] bytes(JsonNode value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The same bytes for equal values, whatever the order of their keys and Java's version. */
  public static byte[] canonical(JsonNode value) {
    try {
      return MAPPER
          .writer()
          .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
          .with(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}

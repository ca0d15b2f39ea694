package io.amqprelay.harness;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.stream.StreamSupport;

/** JSON as tests write and read it. */
public final class JsonNodes {
  public static final ObjectMapper MAPPER =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private JsonNodes() {}

  /** A literal with bare keys and single quotes: {@code json("{id: '%s'}", id)}. */
  @FormatMethod
  public static JsonNode json(String format, Object... args) {
    return Unchecked.get(
        () ->
            MAPPER
                .reader()
                .with(JsonReadFeature.ALLOW_SINGLE_QUOTES)
                .with(JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
                .readTree(String.format(format, args)));
  }

  /** Strict JSON, for what the product or a server wrote. */
  public static JsonNode parse(String text) {
    return Unchecked.get(() -> MAPPER.readTree(text));
  }

  /** The value at a JSON pointer in each of the nodes, as text. */
  public static List<String> texts(Iterable<JsonNode> nodes, String pointer) {
    return StreamSupport.stream(nodes.spliterator(), false)
        .map(node -> node.at(pointer).asText())
        .toList();
  }
}

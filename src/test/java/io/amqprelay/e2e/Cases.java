package io.amqprelay.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.util.Base64;
import java.util.Date;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;

/** The tables of inputs and right results in {@code resources/cases}. */
public final class Cases {
  private Cases() {}

  static Stream<Named<JsonNode>> in(String file) throws IOException {
    try (var in = Cases.class.getResourceAsStream("/cases/" + file)) {
      return JsonNodes.MAPPER
          .readTree(in)
          .get("cases")
          .valueStream()
          .map(each -> named(each.get("name").asText(), each));
    }
  }

  /** A case lists only the fields that matter to it. */
  static void assertHasFields(JsonNode actual, JsonNode expected) {
    expected.forEachEntry(
        (key, value) ->
            assertThat(Map.entry(key, actual.path(key))).isEqualTo(Map.entry(key, value)));
  }

  /**
   * The body of a case's message: its {@code text}, {@code repeat} times, or its {@code base64}.
   */
  public static byte[] body(JsonNode example) {
    return example.has("text")
        ? example.get("text").asText().repeat(example.path("repeat").asInt(1)).getBytes(UTF_8)
        : Base64.getDecoder().decode(example.get("base64").asText());
  }

  /** The AMQP properties of a case's message. */
  @SuppressWarnings("JavaUtilDate") // The AMQP client takes timestamps as dates.
  public static BasicProperties properties(JsonNode example) {
    var builder = new BasicProperties.Builder();
    example
        .path("properties")
        .forEachEntry(
            (name, value) -> {
              switch (name) {
                case "content_type" -> builder.contentType(value.asText());
                case "content_encoding" -> builder.contentEncoding(value.asText());
                case "delivery_mode" -> builder.deliveryMode(value.asInt());
                case "message_id" -> builder.messageId(value.asText());
                // The client sends a date's seconds.
                case "timestamp" -> builder.timestamp(new Date(value.longValue() * 1000));
                case "headers" ->
                    builder.headers(JsonNodes.MAPPER.convertValue(value, new TypeReference<>() {}));
                default -> throw new IllegalArgumentException("cannot send the property " + name);
              }
            });
    return builder.build();
  }
}

package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;

/** The tables of inputs and right results in {@code resources/cases}. */
final class Cases {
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
}

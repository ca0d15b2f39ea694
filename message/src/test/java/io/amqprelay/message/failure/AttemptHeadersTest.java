package io.amqprelay.message.failure;

import static io.amqprelay.message.failure.FailureTest.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AttemptHeadersTest {
  @Test
  void eachFailureCountsOnAndLinksTheTenBeforeIt() {
    ObjectNode headers = Json.object();
    for (int attempt = 1; attempt <= 12; attempt++) {
      headers =
          AttemptHeaders.ofCopy(
              Json.object()
                  .put("_id", "d" + attempt)
                  .set(Failure.FIELD, Failure.UNKNOWN.toJson(headers)));
    }

    JsonNode failure = Failure.UNKNOWN.toJson(headers);

    assertThat(failure.get("attempt").asInt()).isEqualTo(13);
    assertThat(failure.get("earlier").valueStream().map(JsonNode::asText))
        .isEqualTo(IntStream.rangeClosed(3, 12).mapToObj(n -> "d" + n).toList());
  }

  @Test
  void oddHeadersMakeAFirstAttempt() {
    assertThat(
            Failure.UNKNOWN.toJson(
                json("{'x-relay-attempt': 'many', 'x-relay-earlier-attempts': [1]}")))
        .isEqualTo(json("{'origin': 'unknown', 'reason': 'unknown', 'attempt': 1}"));
  }

  @Test
  void aMessageThatIsNoDeadLetterGetsNone() {
    assertThat(
            AttemptHeaders.ofCopy(
                json("{'_id': 'a', 'failure': {'reason': 'a template wrote this'}}")))
        .isEmpty();
  }
}

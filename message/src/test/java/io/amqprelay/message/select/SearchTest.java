package io.amqprelay.message.select;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchTest {
  private static final String BODY =
      "{\"email\":\"Jane@Example.test\",\"total\":19.90,\"code\":\"007\",\"n\":7,\"note\":\"Payment has FAILED\",\"town\":\"東京都\",\"secretkey\":null}";

  private static Verdict judge(String words, String value, String body) {
    var document = Json.object().put("feed", "f").put("seq", 1).put("routing_key", "order.paid");
    document.putObject("properties").putObject("headers").put("x-tenant", "Acme");
    return Selection.ALL
        .withSearch(Search.parse(words, "q", value, "value"))
        .judge(
            new DocumentContent(
                document, () -> new BodyText(ContentType.JSON, body.getBytes(UTF_8))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "jane@example.test|true",
        "test@example.jane|false",
        "failed payment|true",
        "\"payment failed\"|false",
        "\u201chas failed\u201d|true",
        "pay|false",
        "19.90|true",
        "19.9|true",
        "acme paid|true",
        "secretkey|false",
        "東京|true",
        "京東|false"
      })
  void wordsAreWholeAndInAnyValue(String words, boolean found) {
    assertThat(judge(words, null, BODY).matches()).isEqualTo(found);
  }

  @ParameterizedTest
  @CsvSource({
    "jane@example.TEST, true",
    "jane, false",
    "19.900, true",
    "007, true",
    "07, false",
    "7.0, true",
    "ACME, true",
    "order, false",
    "null, false"
  })
  void aValueIsWhole(String value, boolean found) {
    assertThat(judge(null, value, BODY).matches()).isEqualTo(found);
  }

  @Test
  void aBodyTooLargeToHoldIsSearchedAndAValueThatItMayHaveIsUnjudged() {
    String body =
        "{\"text\":\"%s needle here %1$s\",\"email\":\"a@b\"}".formatted("hay ".repeat(1_100_000));
    assertThat(judge("\"needle here\"", null, body).matches()).isTrue();
    assertThat(judge("ha", null, body).matches()).isFalse();
    assertThat(judge(null, "a@b", body).failure()).contains("too long");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"\"open|not closed", "---|no letter or digit"})
  void badWordsAreRefused(String words, String cause) {
    assertThatThrownBy(() -> Search.parse(words, "q", null, "value")).hasMessageContaining(cause);
  }
}

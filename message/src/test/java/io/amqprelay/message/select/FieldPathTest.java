package io.amqprelay.message.select;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldPathTest {
  private static String value(String path, String body) {
    var message =
        new DocumentContent(
            Json.object(), () -> new BodyText(ContentType.JSON, body.getBytes(UTF_8)));
    return Iterables.getOnlyElement(FieldPath.parse(path, "by").valuesIn(message)).asText();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "body|{\"a\":\"%s\"}|600",
        "body|{\"a\":\"%s\"}|5000000",
        "body.a|{\"a\":\"%s\"}|17000000",
        "body|%s|5000000"
      })
  void aLongValueIsGivenByItsStartAndItsHash(String path, String form, int length) {
    String text = "x".repeat(length);
    assertThat(value(path, form.formatted(text + "1")))
        .hasSizeLessThan(500)
        .containsPattern("x{244}\u2026[0-9a-f]{16}")
        .isEqualTo(
            value(path, " ".repeat(form.equals("%s") ? 0 : 70_000) + form.formatted(text + "1")))
        .isNotEqualTo(value(path, form.formatted(text + "2")));
  }

  @ParameterizedTest
  @CsvSource({
    "_rev, how a message is stored",
    "_attachments.body.length, how a message is stored",
    "feed[0], only as a whole"
  })
  void aPathThatCountsCannotReadIsRefused(String path, String cause) {
    assertThatThrownBy(() -> FieldPath.parse(path, "by")).hasMessageContaining(cause);
  }
}

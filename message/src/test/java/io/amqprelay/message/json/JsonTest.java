package io.amqprelay.message.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "[NaN]",
        "[-Infinity]",
        "[+1]",
        "[.5]",
        "[01]",
        "[\036]",
        "// a",
        "[1}",
        "[1",
        "{} {}"
      })
  void aSyntaxErrorHasItsPositionAndNoSettingOfTheParser(String text) {
    assertThatThrownBy(() -> Json.readCommand(text.getBytes(UTF_8)))
        .hasMessageStartingWith("not valid JSON at line 1, column ")
        .message()
        .doesNotContain("Feature", "jackson", "`");
  }
}

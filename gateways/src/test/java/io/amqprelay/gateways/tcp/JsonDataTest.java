package io.amqprelay.gateways.tcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.gateways.plugin.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonDataTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          héllo        | text/plain                   | "héllo"
          {"a": 1.10}  | text/plain                   | {"a": 1.10}
          42           | text/plain                   | "42"
          42           | Application/Vnd.X+JSON; v=2  | 42
          '42 '        | application/json             | 42
          "hi"         | application/json             | "hi"
          {"a":        | application/json             | "{\\"a\\":"
          [1] [2]      | application/json             | "[1] [2]"
          ''           | application/json             | ""
          é            | text/plain; charset=nonsense | "é"
          """)
  void dataIsJsonOrTextAsInAStoredDocument(String data, String type, String expected) {
    assertThat(JsonData.of(Message.of("t", data.getBytes(UTF_8)).withContentType(type)))
        .isEqualTo(expected);
  }

  @Test
  void jsonSavedByAnEditorBecomesOneLine() {
    assertThat(JsonData.of(Message.text("t", "\uFEFF{\r\n\"a\": [1,\n2]\r\n}\r\n")))
        .isEqualTo("{\"a\": [1,2]}");
  }

  @Test
  void bytesAreTextOnlyInTheirCharset() {
    var latin = Message.of("t", "café".getBytes(ISO_8859_1));
    assertThat(JsonData.of(latin)).isEqualTo("{\"base64\":\"Y2Fm6Q==\"}");
    assertThat(JsonData.of(latin.withContentType("text/plain; charset=\"ISO-8859-1\"")))
        .isEqualTo("\"café\"");
  }

  @Test
  void base64OfBinaryDataIsPublishedAsTheBytes() {
    assertThat(JsonData.toEvent("t", "{ \"base64\": \"gAT/AA==\" }").data())
        .containsExactly(0x80, 4, 0xff, 0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"base64\":\"aGk=\"}",
        "{\"base64\":\"gAT/AA\"}",
        "{\"base64\":\"=\"}",
        "{\"base64\":\"gAT/AA==\",\"more\":1}",
        "\"{\\\"a\\\":1}\"",
        "\"\\ud83d\"",
        "0.12345678901234567890123",
        "{\"a\":1e999,\"a\":-0}"
      })
  void whatWouldComeBackChangedIsPublishedAsItsJson(String json) {
    Message event = JsonData.toEvent("t", json);
    assertThat(event.data()).asString(UTF_8).isEqualTo(json);
    assertThat(JsonData.of(event)).isEqualTo(json);
  }
}

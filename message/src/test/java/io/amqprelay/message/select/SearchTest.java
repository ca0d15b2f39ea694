package io.amqprelay.message.select;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SearchTest {
  private static final String BODY =
      "{\"email\":\"Jane@Example.test\",\"total\":19.90,\"code\":\"007\",\"n\":7,\"note\":\"Payment has FAILED\",\"town\":\"東京都\",\"secretkey\":null}";

  private static Verdict judge(String words, String value, String body) {
    return judge(words, value, body.getBytes(UTF_8));
  }

  private static Verdict judge(String words, String value, byte[] body) {
    var document = Json.object().put("feed", "f").put("seq", 1).put("routing_key", "order.paid");
    document.putObject("properties").putObject("headers").put("x-tenant", "Acme");
    return Selection.ALL
        .withSearch(Search.parse(words, "q", value, "value"))
        .judge(new DocumentContent(document, () -> new BodyText(ContentType.JSON, body)));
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
  void aStringTooLongToHoldIsDecodedAndSoAreTheValuesAfterIt() {
    String body =
        "{\"text\":\"%s M\\u00fcller, dear\\njane \\\"%1$s\",\"email\":\"a@b\"}"
            .formatted("hay ".repeat(1_100_000));
    assertThat(judge("\"müller dear jane\"", "a@b", body)).isEqualTo(Verdict.MATCH);
    assertThat(judge("ha", null, body)).isEqualTo(Verdict.NO_MATCH);
    assertThat(judge("email", null, body)).isEqualTo(Verdict.NO_MATCH);
    assertThat(judge(null, "hay", body)).isEqualTo(Verdict.NO_MATCH);
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "[\"%s\"]"})
  void aPhraseIsFoundWhereverALongTextIsCut(String form) {
    for (String filler : List.of(" ", "東")) {
      for (int before = 65_525; before < 65_540; before++) {
        String body =
            form.formatted(filler.repeat(before) + "order4711" + " ".repeat(70_000) + "paid");
        assertThat(judge("\"order4711 paid\"", null, body).matches())
            .as("after %s", before)
            .isTrue();
      }
    }
  }

  @Test
  void aPhraseStaysWithinOneValueAndMayFollowItsOwnStart() {
    assertThat(judge("\"a b\"", null, "[\"a\", \"b\"]").matches()).isFalse();
    assertThat(judge("\"a a b\"", null, "a a a b").matches()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"4711 parcels left the depot", "\"4711\" said he", "[4711] failed", "{\"a\":4711"})
  void aTextThatStartsAsJsonIsOneValue(String body) {
    assertThat(judge(null, "4711", body)).isEqualTo(Verdict.NO_MATCH);
    assertThat(judge("4711 acme", body, body)).isEqualTo(Verdict.MATCH);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-16LE", "UTF-16BE"})
  void textInAnUnnamedCharsetIsSearched(String charset) {
    byte[] body =
        "{\"mail\":\"jane@example.test\",\"n\":\"Müller\"}".getBytes(Charset.forName(charset));
    assertThat(judge("müller", "jane@example.test", body)).isEqualTo(Verdict.MATCH);
    assertThat(judge(null, "john@example.test", body)).isEqualTo(Verdict.NO_MATCH);
  }

  @Test
  void whatABodyMayHideIsUnjudged() {
    assertThat(
            judge(null, "Иван", "[\"Иван\"]".getBytes(Charset.forName("windows-1251"))).failure())
        .contains("charset");
    assertThat(
            judge(null, "a@b", "[\"表\",\"a@b\"]".getBytes(Charset.forName("Shift_JIS"))).failure())
        .contains("cannot read all");
    assertThat(judge(null, "a@b", "[".repeat(2_000) + "\"a@b\"" + "]".repeat(2_000)).failure())
        .contains("cannot read all");
    assertThat(judge("png müller", null, new byte[] {-119, 'P', 'N', 'G', 13, 10, 26, 10, 0}))
        .isEqualTo(Verdict.NO_MATCH);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"\"open|not closed", "---|no letter or digit", "''|is empty"})
  void badWordsAreRefused(String words, String cause) {
    assertThatThrownBy(() -> Search.parse(words, "q", null, "value")).hasMessageContaining(cause);
  }
}

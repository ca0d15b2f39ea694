package io.amqprelay.message.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Where;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FilterTest {
  @TestFactory
  Stream<DynamicTest> agreesWithTheContractsCases() throws IOException {
    var file = Json.MAPPER.readTree(getClass().getResource("/cases/filters.json").openStream());
    return file.get("cases")
        .valueStream()
        .map(c -> dynamicTest(c.get("filter").asText(), () -> check(c, file.get("body"))));
  }

  private static void check(JsonNode example, JsonNode body) throws IOException {
    String text = example.get("filter").asText();
    if (example.get("expect").isTextual()) {
      assertThatThrownBy(() -> Filter.parse(text, "filter"))
          .isInstanceOf(ConfigException.class)
          .hasMessageStartingWith("filter: at position ");
      return;
    }
    boolean expected = example.get("expect").booleanValue();
    assertThat(matches(text, body.toString())).isEqualTo(expected);
  }

  static boolean matches(String filter, String body) throws IOException {
    return Filter.parse(filter, "filter").matchesBody(Json.MAPPER.createParser(body));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a = x & b > 1         | {"a":"x","b":2}            | true
          a=x\\ &b              | {"a":"x ","b":2}           | true
          a=x %                 | {"a":"xy"}                 | false
          first name=ada        | {"first name":"Ada"}       | true
          a\\.b=1               | {"a.b":1,"a":{"b":2}}      | true
          a=\\(x)               | {"a":"(x)"}                | true
          a=x\\&y               | {"a":"x&y"}                | true
          a=                    | {"a":""}                   | true
          a=ΟΔΟΣ                | {"a":"οδος"}               | true
          a=%𐐀                  | {"a":"x𐐨"}                 | true
          a=ab%ba               | {"a":"aba"}                | false
          a=%aab%               | {"a":"aaab"}               | true
          a=7                   | {"a":"007"}                | false
          a=3%                  | {"a":36}                   | true
          a=9007199254740993    | {"a":9007199254740992}     | false
          a>1                   | {"a":"2"}                  | false
          a>-1.5e3              | {"a":1e99999999999}        | true
          a=null                | {"a":null}                 | true
          a=n%                  | {"a":null}                 | false
          a!=x                  | {"a":null}                 | true
          a=%                   | {"a":{}}                   | false
          a=1                   | {"a":1,"a":2}              | false
          [any].a=2             | [{"a":1},{"a":2}]          | true
          [last]=1&[0]=1&[any]  | [1]                        | true
          [last].a              | [{"a":1},{}]               | false
          [any]=([any]=3)       | [[1],[2,3]]                | true
          [any]!=1              | []                         | false
          a!=(b=1&c)            | {"a":{"b":1}}              | true
          a[0]                  | {"a":{"0":1}}              | false
          """)
  void judges(String filter, String body, boolean expected) throws IOException {
    assertThat(matches(filter, body)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          roles[any=Admin  | 10, expected ]
          age>old          | 5, expected a number
          age>=3           | 5, expected a number; there is no >= or <=
          a=(b>1           | 7, expected )
          a=(b))           | 6, expected & or the end
          a&               | 3, expected a field's name
          a..b             | 3, expected a field's name
          !a               | 1, expected a field's name
          a[-1]            | 3, expected first, last, any or an item's number
          a[0]b            | 5, expected . or [
          😀=x\\           | 4, a backslash needs a character after it
          """,
      quoteCharacter = '`')
  void namesThePositionOfAMistake(String filter, String message) {
    assertThatThrownBy(() -> Filter.parse(filter, "filter"))
        .hasMessageStartingWith("filter: at position " + message);
  }

  @Test
  void takes4096CharactersAnd16Levels() throws IOException {
    assertThat(matches("a=" + "%".repeat(4094), "{\"a\":1}")).isTrue();
    assertThatThrownBy(() -> matches("a=" + "%".repeat(4095), "{}")).hasMessageContaining("4096");
    String body = "{\"a\":".repeat(17) + "1" + "}".repeat(17);
    assertThat(matches("a=(".repeat(16) + "a" + ")".repeat(16), body)).isTrue();
    assertThatThrownBy(() -> matches("a=(".repeat(17) + "a" + ")".repeat(17), body))
        .hasMessageContaining("16 levels");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "hello", "{\"a\":1", "{\"a\":1} {}", "[1,"})
  void cannotJudgeWhatIsNotJson(String body) {
    assertThatThrownBy(() -> matches("a&[any]", body)).isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"date_start":"2026-12-25","date-end":"2026-12-25"} | true
          {"date_start":"2026-12-26"}                         | false
          {"date_end":"2026-12-24"}                           | false
          {"date_end":"2026-12-25T23:59:59.999Z"}             | true
          {"date_end":"2026-12-25T23:59:59.998Z"}             | false
          {"date_start":"2026-12-26T00:30:00+01:00"}          | true
          {"date_start":"2026-12-25","data":"a=2"}            | false
          {"data":"a=1"}                                      | true
          {}                                                  | true
          """)
  void datesIncludeBothEnds(String text, boolean expected) {
    var document = Json.object().put("received", "2026-12-25T23:59:59.999Z");
    var body = new BodyText(ContentType.JSON, "{\"a\":1}".getBytes(UTF_8));
    var filter = Filter.parse(text, "filter");
    assertThat(new Conditions(filter, Where.ALL).judge(document, () -> body).matches())
        .isEqualTo(expected);
    assertThat(Filter.read(filter.toJson(), "filter")).isEqualTo(filter);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"date-end":"25/12/2026"}   | filter.date-end: must be a day
          {"date_start":"2026-02-30"} | filter.date_start: must be a day
          {"date":"2026-12-25"}       | filter.date: unknown key
          {"data":"=x"}               | filter.data: at position 1
          {"data":                    | filter: not valid JSON
          """)
  void namesTheBadKeyOfAnObject(String text, String message) {
    assertThatThrownBy(() -> Filter.parse(text, "filter")).hasMessageStartingWith(message);
  }
}

package io.amqprelay.message.where;

import static com.fasterxml.jackson.core.JsonParser.Feature.AUTO_CLOSE_SOURCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;
import java.io.StringReader;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhereTest {
  private static final String ORDER =
      """
      {"total": "250.00", "n": 3, "price": 2.5, "note": null, "big": 12345678901234567890,
       "items": [{"sku": "a"}, {"sku": "b", "gift": true}], "user": {"first-name": "Ann"}}""";

  private static JsonNode envelope() throws IOException {
    return Json.MAPPER.readTree(
        """
        {"routing_key": "order.paid", "exchange": "shop", "listener": "audit",
         "received": "2026-12-25T10:00:00.000Z",
         "properties": {"priority": 4, "headers": {"tenant": "a", "x-try": 2}}}""");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          body.u == 18446744073709551615 && body.u == 18446744073709551615u => true
          body.u == 18446744073709551614 || body.u < 18446744073709551615u  => false
          body.a == 123456789012345678901234567890                          => true
          body.a == 123456789012345678901234567891 || body.a == body.b      => false
          body.a < body.b && body.b >= body.a && body.a > 1 && 2.5 < body.a => true
          body.a in [1, 123456789012345678901234567890] && body.u < body.a  => true
          body.neg == -123456789012345678901234567890 && body.neg < -1      => true
          body.round == 1e20 && body.round == 100000000000000000000         => true
          string(body.a) == '123456789012345678901234567890'                => true
          double(body.a) > 1.2e29 && -9223372036854775808 < 0               => true
          """)
  void wholeNumbersCompareExactlyAtAnySize(String where, boolean expected) throws IOException {
    var body =
        """
        {"u": 18446744073709551615, "a": 123456789012345678901234567890, "round": 100000000000000000000,
         "b": 123456789012345678901234567891, "neg": -123456789012345678901234567890}""";

    assertThat(judge(where, body)).isEqualTo(Verdict.of(expected));
  }

  private static Verdict judge(String where, String body) throws IOException {
    return Where.parse(where, "where")
        .judge(envelope(), Where.PARSERS.createParser(body))
        .withCost(0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          double(body.total) > 100 || properties.headers.tenant in ['a', 'b'] => true
          double(body.total) > 300 || properties.headers.tenant in ['c']      => false
          body.n > 2.5 && body.price < 3 && body.n == 3.0 && body.big > 1e19  => true
          body.note == null && has(body.note) && !has(body.absent)            => true
          body.items.exists(i, i.gift) && size(body.items) == 2               => true
          body.items.map(i, i.sku) == ['a', 'b'] && body.items[1].sku == 'b'  => true
          body['user']['first-name'].matches('^A.{2}$') && 'n' in body        => true
          routing_key.startsWith('order.') && exchange + listener == 'shopaudit' => true
          timestamp(received) > timestamp('2026-01-01T00:00:00Z')             => true
          properties.priority == 4 && properties.headers['x-try'] == 2        => true
          body.absent == 1                                                    => false
          body.absent != 1                                                    => false
          body['absent'] == 1                                                 => false
          body.note.inner == 1                                                => false
          body.total.inner == 1                                               => false
          body.items[2].sku == 'c'                                            => false
          properties.correlation_id == 'x'                                    => false
          body.absent == 1 || body.user['absent'] == 1 || body.items[2] == 1  => false
          (body.n == 3 ? body.absent : 0) == 1                                => false
          body.items.all(i, i.gift) || body.user.all(k, body.absent == k)     => false
          body.absent == 1 || body.n == 3                                     => true
          body.total > 100 || body.n == 3                                     => true
          body.total > 100 && body.n == 4                                     => false
          """)
  void judges(String where, boolean matches) throws IOException {
    assertThat(judge(where, ORDER)).isEqualTo(Verdict.of(matches));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          body.total > 100                     => at position 12, > got a value of the wrong type
          body.absent == 1 || body.total > 100 => at position 32, > got a value
          body.total > 100 || body.absent == 1 => at position 12, > got a value
          body.absent == 1 || body.total       => got a value
          body.absent == 1 || body.n[0] == 1   => at position 27, [] got a value
          body.absent || body.items['a'] == 1  => [] got a value
          body.absent || (body.n ? true : false)    => ?: got a value
          body.absent || body.total.exists(c, true) => a macro got a value
          int(body.total) > 100                => int got text that it cannot convert
          body.n / 0 == 1                      => / divided by zero
          body.total                           => neither true nor false
          """)
  void anyOtherErrorIsAFailureThatQuotesNothing(String where, String why) throws IOException {
    assertThat(judge(where, ORDER).failure()).contains(why).doesNotContain("250");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          body.kind = 'post'              => where: at position 11,
          body.ok = false                 => where: at position 9, token recognition error at: '= '; the operators are ==
          body.kind == post               => where: at position 14, undeclared reference to 'post'; text needs quotes
          routing_key > 1                 => where: at position 13, found no matching overload
          routing_key                     => where: at position 1, expected type 'bool'
          properties.correlationId == 'x' => where: at position 1, AMQP has no property correlationId
          """)
  void aMistakeIsRefusedWithItsPosition(String where, String message) {
    assertThatThrownBy(() -> Where.parse(where, "where"))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(message);
  }

  @Test
  void aPositionCountsEarlierLines() {
    assertThatThrownBy(() -> Where.parse("true &&\r\n nope", "where"))
        .hasMessageContaining("at position 11,");
  }

  @Test
  void textIsOneStringAndHasNoFields() throws IOException {
    assertThat(judgeText("body.contains('ERROR')")).isEqualTo(Verdict.MATCH);
    assertThat(judgeText("exchange == 'shop' || body.a == 1")).isEqualTo(Verdict.MATCH);
    assertThat(judgeText("body.a == 1").failure()).endsWith("the body is not JSON");
    assertThat(judgeText("has(body.a)").failure()).endsWith("the body is not JSON");
    assertThat(judgeText("body == '' || body.a == 1").failure()).endsWith("the body is not JSON");
  }

  private static Verdict judgeText(String where) throws IOException {
    return Where.parse(where, "where").judgeText(envelope(), "an ERROR").withCost(0);
  }

  @Test
  void onlyTheNamedFieldsCountAgainstTheLimit() throws IOException {
    String body = "{\"many\": [" + "0,".repeat(CelValueReader.MAX_VALUES) + "0], \"n\": 1}";
    assertThat(judge("body.n == 1", body)).isEqualTo(Verdict.MATCH);
    assertThat(judge("1 in body.many", body).failure()).contains("over 100000 values");
  }

  @Test
  void aLongStringIsNotReadToItsEnd() throws IOException {
    var body = new StringReader("{\"text\": \"" + "a".repeat(5 << 20) + "\"}");
    var verdict =
        Where.parse("body.text == ''", "where")
            .judge(envelope(), Where.PARSERS.createParser(body).disable(AUTO_CLOSE_SOURCE));
    assertThat(verdict.failure()).endsWith("4194304 characters");
    assertThat(body.read()).isEqualTo('a');
  }

  @Test
  void aHeaderIsNotMissingFromATableThatCouldNotBeParsed() throws IOException {
    var envelope = Json.object();
    envelope
        .putObject("properties")
        .put("type", "a")
        .putObject("headers")
        .put(MessageFields.UNREADABLE_HEADERS, "bytes");
    var byHeader = Where.parse("properties.headers.tenant == 'a'", "where");
    var byType = Where.parse("properties.type == 'a'", "where");
    assertThat(byHeader.judgeText(envelope, null).failure()).endsWith("could not be parsed");
    assertThat(byType.judgeText(envelope, null).matches()).isTrue();
  }

  @Test
  void aPatternThatIsTooDeepForTheStackIsAFailure() throws Exception {
    var where = Where.parse("'a'.matches(body)", "where");
    assertThat(where.judgeText(envelope(), "(a)").matches()).isTrue();
    var deep =
        new FutureTask<>(() -> where.judgeText(envelope(), "(".repeat(9999) + ")".repeat(9999)));
    new Thread(null, deep, "small stack", 256 << 10).start();
    assertThat(deep.get().failure()).endsWith("too much work");
  }

  @Test
  void costIsBounded() throws IOException {
    String body =
        "{\"list\": [%s0], \"text\": \"%s\"}".formatted("0,".repeat(5000), "a".repeat(1 << 20));
    assertThat(judge("body.list.filter(a, a == 0).size() == 5001", body)).isEqualTo(Verdict.MATCH);
    assertThat(judge("body.text.matches('^a+$')", body)).isEqualTo(Verdict.MATCH);
    for (String costly :
        new String[] {
          "body.list.all(a, body.list.all(b, a == b))",
          "[body.text]" + ".map(a, a + a)".repeat(12) + ".size() == 1",
          "[body.list]" + ".map(a, [a, a, a, a])".repeat(12) + " == []",
          "body.text.contains(body.text + 'b')",
          "'a'.matches('((a{1000}){1000}){1000}')",
          "'a'.matches(r'a{999}\\Q\\E{999}')"
        }) {
      assertThat(judge(costly, body).failure()).as(costly).endsWith("too much work");
    }
  }
}

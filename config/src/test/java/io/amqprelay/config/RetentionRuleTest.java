package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.DurationText;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetentionRuleTest {
  private static JsonNode document(String rule) {
    return json(rule == null ? "{}" : "{'retention': {'amqp-messages': " + rule + "}}");
  }

  private static String inWords(JsonNode document) {
    var rule = Config.read(document).settings().retention().get("amqp-messages");
    return rule == null
        ? "off"
        : DurationText.of(rule.keep()) + " " + DurationText.of(rule.period());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'keep': '90d'}                   | 90d 7d
          {'Keep': ' 30 D '}                | 30d 1d
          {'keep': '24h'}                   | 1d 1h
          {'keep': '5s'}                    | 5s 1s
          {'keep': '36500d'}                | 36500d 365d
          {'keep': '400m', 'period': '60s'} | 400m 1m
          null                              | off
          """)
  void aRuleHasADefaultPeriod(String rule, String expected) {
    assertThat(inWords(document(rule))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'keep': '90d'}                                   | retention: must be an object such as
          {'other': {'keep': '1d'}}                         | retention.other: is neither message-db
          {'amqp-messages-rejected': {'keep': '1d'}}        | never expire
          {'amqp-messages': {}}                             | retention.amqp-messages.keep: is missing
          {'amqp-messages': {'keep': 90}}                   | keep: must be a whole number and s, m
          {'amqp-messages': {'keep': '6M'}}                 | keep: must be
          {'amqp-messages': {'keep': '0d'}}                 | keep: must be
          {'amqp-messages': {'keep': '1d', 'perod': '1h'}}  | perod: unknown key
          {'amqp-messages': {'keep': '401m','period':'1m'}} | period: makes more than 400 periods
          """)
  void aMistakeNamesItsKey(String retention, String error) {
    assertThatThrownBy(() -> Config.read(json("{'retention': " + retention + "}")))
        .hasMessageContaining(error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'keep': '9d'}                 | {'keep': '9d'}                  | {'keep': '2d'}                 | 2d 6h
          {'keep': '9d'}                 | {'keep': '2d'}                  | {'keep': '30d'}                | 30d 1d
                                         | {'keep': '30d'}                 | {'keep': '2d'}                 | 30d 1d
          {'keep': '9d'}                 | {'keep': '2d'}                  |                                | off
          {'keep': '9d', 'period': '1d'} | {'keep': '9d', 'period': '1h'}  | {'keep': '90d', 'period': '1d'} | 90d 1d
          """)
  void ofTwoConflictingChangesTheOneThatKeepsMoreStays(
      String ancestor, String winner, String loser, String expected) {
    var merge = ConfigMerge.of(document(ancestor), document(winner), document(loser));
    assertThat(inWords(merge.document())).isEqualTo(expected);
  }
}

package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForgottenKeysTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'listen': [{'id': 'a'}]}                  | {'listeners': [{'id': 'a'}]} | listeners is not its name
      {'Listen': {'id': 'a'}}                    | {'feed-view': 'lazy'}        | listen: is missing
      {'listen': [{'id': 'a'}]}                  | {'listen': null}             | listen: is missing
      {'listen': [{'id': 'a'}]}                  | {'listen': {}}               | listen: is missing
      {'listen': [], 'draining': [{}]}           | {}                           | listen: is missing
      {'listen': [], 'messageDb': 'm'}           | {'listen': []}               | put back "m"
      {'message-db': 'm'}                        | {'mesage-db': 'm'}           | message-db: is missing
      {'amqp-port': 5672, 'gateways': {'r': {}}} | {'listen': [{'id': 'a'}]}    | gateways: missing
          {'listen': [], 'retention': {'m': {}}}     | {'listen': [], 'retenton': 1} | retenton is unknown
      """)
  void aSlipIsNamed(String earlier, String document, String problem) {
    assertThat(ForgottenKeys.problem(json(earlier), json(document))).contains(problem);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'listen': [{'id': 'a'}]}                                        | {'listen': []}
      {'listen': [{'id': 'a'}]}                                        | {'LISTEN': [{'id': 'a'}]}
      {'listen': [], 'amqp-port': 5672, 'message-db': 'amqp-messages'} | {'queue-type': 'quorum'}
      {'message-db': 'm'}                                              | {'message_db': 'amqp-messages'}
      {'listen': [], 'feed-view': 'lazy'}                              | {'listen': []}
      """)
  void aClearEditIsNoSlip(String earlier, String document) {
    assertThat(ForgottenKeys.problem(json(earlier), json(document))).isNull();
  }

  @Test
  void aMergeTakesNothingAsRemovedThatOneSideForgot() {
    var ancestor = json("{'message-db': 'm', 'listen': [{'id': 'a'}]}");
    var added = json("{'message-db': 'm', 'listen': [{'id': 'a'}, {'id': 'b'}]}");
    var forgot = json("{'feed-view': 'lazy'}");

    for (var merge :
        List.of(ConfigMerge.of(ancestor, forgot, added), ConfigMerge.of(ancestor, added, forgot))) {
      var config = Config.read(merge.document());
      assertThat(config.listen()).map(Placement::id).containsExactly("a", "b");
      assertThat(config.settings().messageDb()).isEqualTo("m");
      assertThat(config.settings().lazyFeedView()).isTrue();
    }
    assertThat(ConfigMerge.of(null, forgot, json("{}")).document().has("listen")).isFalse();
  }

  @Test
  void theListedDefaultsAreTheRealOnes() {
    assertThat(Config.read(ConfigKeys.defaults())).isEqualTo(Config.read(json("{}")));
  }
}

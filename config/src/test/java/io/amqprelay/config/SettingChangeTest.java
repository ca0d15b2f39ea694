package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code config set}, {@code config unset} and {@code apply} make of a document. */
class SettingChangeTest {
  private final ObjectNode saved =
      (ObjectNode)
          json(
              "{'messageDb': 'm', 'allowed-dbs': ['a_b', 'a-b'], 'retention': {'a_b': {'keep': '9d'}},"
                  + " 'listen': [{'id': 'old', 'command': {'db': 'a-b'}}], 'paused': {'old': true}}");

  private List<String> set(String key, String value) {
    return words(SettingPath.parse(key).set(saved, SettingPath.value(value)));
  }

  private List<String> words(ObjectNode next) {
    return SettingChange.between(saved, next).stream()
        .map(change -> change.inWords().replace('"', '\''))
        .toList();
  }

  @Test
  void eachChangeIsToldInPlainWords() {
    assertThat(set("message_db", "n")).containsExactly("message-db changes from 'm' to 'n'");
    assertThat(set("amqp-port", "5672")).isEmpty();
    assertThat(set("amqp-host", "[::1]"))
        .containsExactly("amqp-host changes from 'localhost' to '[::1]'");
    assertThat(set("retention.a-b.keep", "6m"))
        .containsExactly(
            "retention.a-b is set to {'keep':'6m'}: messages are to be kept for 6 minutes instead of for ever");
    assertThat(set("gateways.redis.url", "redis://:secret@host"))
        .containsExactly(
            "gateways.redis is set to {'url':'redis://***@host'}: the gateway is turned on");
    assertThat(words(SettingPath.parse("retention.a_b").unset(saved)))
        .containsExactly(
            "retention.a_b is removed: messages are to be kept for ever instead of for 9 days");
  }

  @Test
  void unsettingTheMessageDatabaseIsNoSlip() {
    var next = SettingPath.parse("message-db").unset(saved);

    assertThat(ForgottenKeys.problem(saved, next)).isNull();
    assertThat(Config.read(next).settings().messageDb()).isEqualTo("amqp-messages");
  }

  @Test
  void wrongKeysAndValuesAreRefused() {
    assertThatThrownBy(() -> set("Listen", "[]")).hasMessageContaining("is no setting");
    assertThatThrownBy(() -> set("allowed-dbs", "[a, b]")).hasMessageContaining("not valid JSON");
    assertThatThrownBy(() -> set("allowed-dbs.x", "1")).hasMessageContaining("as a whole");
    assertThatThrownBy(() -> SettingPath.parse("retension").unset(saved))
        .hasMessageContaining("no such key");
  }

  @Test
  void aWholeConfigRemovesOnlyWithPrune() {
    var file = WholeConfig.in(List.of(json("{'feed_view': 'lazy', 'listen': [{'id': 'new'}]}")));

    var kept = file.over(saved, false);
    var pruned = file.over(saved, true);

    assertThat(words(kept)).containsExactly("feed-view changes from 'warm' to 'lazy'");
    assertThat(Config.read(kept).listen()).map(Placement::id).containsExactly("old", "new");
    assertThat(Config.read(kept).paused()).containsExactly("old");
    assertThat(SettingChange.between(saved, pruned))
        .map(SettingChange::key)
        .containsExactly("allowed-dbs", "feed-view", "message-db", "retention.a_b");
    assertThat(Config.read(pruned).listen()).map(Placement::id).containsExactly("new");
    assertThat(ForgottenKeys.problem(saved, pruned)).isNull();
    assertThat(WholeConfig.whileChanging(Config.read(saved), pruned).get("allowed-dbs"))
        .isEqualTo(json("['a-b']"));
  }
}

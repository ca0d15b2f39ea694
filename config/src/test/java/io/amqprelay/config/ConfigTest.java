package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ConfigTest {
  @Test
  void anEmptyDocumentMeansTheDefaultOne() {
    assertThat(Config.read(json("{}"))).isEqualTo(Config.read(ConfigEdit.defaultDocument()));
    assertThat(Config.read(json("{}")).settings()).isEqualTo(RelaySettings.DEFAULTS);
  }

  @Test
  void unknownKeysAreNotedAndCouchDbsAreNot() {
    var config = Config.read(json("{'_id': 'config', '_rev': '1-a', 'amqpPort': 1, 'note': 'x'}"));

    assertThat(config.settings().amqpPort()).isEqualTo(1);
    assertThat(config.unknownKeys()).containsExactly("note");
  }

  @Test
  void theFeedViewIsWarmOrLazy() {
    assertThat(Config.read(Json.object()).settings().lazyFeedView()).isFalse();
    assertThat(Config.read(Json.object().put("feed-view", "Lazy ")).settings().lazyFeedView())
        .isTrue();
    assertThatThrownBy(() -> Config.read(Json.object().put("feed-view", "off")))
        .hasMessage("feed-view: must be warm or lazy");
  }

  @Test
  void aBadSpecHoldsUpNoOther() {
    var config =
        Config.read(
            json(
                "{'listen': [7, {'id': 'a'}, {'id': 'a'}, {'id': 'b', 'command': {'db': 'x'}},"
                    + " {'id': 'c', 'queue': ''}], 'queues': {'c': 'amq.gen-1'}}"));

    assertThat(config.listen())
        .extracting(Placement::queue)
        .containsExactly("amqp-relay.a", "amq.gen-1");
    assertThat(config.mistakes())
        .map(mistake -> mistake.split(":", 2)[0])
        .containsExactly("listen[0]", "listen[2].id", "listen[3].command.db");
  }

  @Property(seed = "20261225", tries = 2000)
  void anyDocumentGivesAConfigOrAnErrorThatNamesAKey(@ForAll Random random) {
    var document =
        Samples.spoiled(
            json(
                """
                {'amqp-host': 'h', 'amqp-port': 1, 'command-exchange': 'c', 'event-exchange': 'e',
                 'message-db': 'm', 'max-message-bytes': 9, 'allowed-dbs': ['other'],
                 'callback-hosts': ['localhost'], 'gateways': {'a': {}}, 'queues': {'b': 'amq.gen-1'},
                 'listen': [{'id': 'a'}, {'id': 'b', 'queue': ''}],
                 'draining': [{'queue': 'amqp-relay.c', 'listener': {'id': 'c'}}]}
                """),
            random);
    try {
      var config = Config.read(document);
      var listen = document.get("listen");
      assertThat(config.listen().size() + config.mistakes().size())
          .isEqualTo(listen.isObject() ? 1 : listen.size());
    } catch (ConfigException e) {
      assertThat(document.has(e.getMessage().split("[.\\[:]", 2)[0])).as(e.getMessage()).isTrue();
    }
  }
}

package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PausedTest {
  private final ConfigEdit edit =
      new ConfigEdit(
          (ObjectNode) json("{'listen': [{'id': 'a'}], 'paused': {'a': true, 'gone': true}}"));

  private Set<String> paused() {
    return Config.read(edit.document()).paused();
  }

  @Test
  void anOverwriteKeepsThePause() {
    edit.put(new Placement(spec("{'id': 'a', 'queue': 'q'}"), "q"));

    assertThat(paused()).containsExactly("a");
  }

  @Test
  void aNewListenerDoesNotInheritThePauseOfARemovedOne() {
    edit.remove("a");
    edit.put(new Placement(spec("{'id': 'a', 'queue': 'q'}"), "q"));
    edit.put(new Placement(spec("{'id': 'gone', 'queue': 'r'}"), "r"));

    assertThat(paused()).isEmpty();
  }

  @Test
  void anotherFormIsRefusedAndNotIgnored() {
    assertThatThrownBy(() -> Config.read(json("{'paused': ['a']}")))
        .hasMessage("paused: must be an object such as {\"posts\": true}");
  }
}

package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ConfigEditTest {
  private static ConfigEdit edit(String document) {
    return new ConfigEdit((ObjectNode) json(document));
  }

  @Test
  void whatAnEditDoesNotTouchStaysAsItWasWritten() {
    var edit = edit("{'note': 1, 'Listen': {'ID': 'a', 'queue': 'q'}}");

    edit.put(new Placement(spec("{'id': 'b'}"), "amqp-relay.b"));

    assertThat(edit.document())
        .isEqualTo(json("{'note': 1, 'Listen': [{'ID': 'a', 'queue': 'q'}, {'id': 'b'}]}"));
  }

  @Test
  void aSpecWithAMistakeCanBeCorrectedOrRemovedByItsId() {
    var edit = edit("{'listen': [{'id': 'a', 'queue': 1}, {'Id': 'b', 'queue': 1}, 7]}");

    edit.put(new Placement(spec("{'id': 'a'}"), "amqp-relay.a"));

    assertThat(edit.remove("b")).isTrue();
    assertThat(edit.remove("")).isFalse();
    assertThat(edit.document()).isEqualTo(json("{'listen': [{'id': 'a'}, 7]}"));
  }

  @Test
  void aListenerThatIsThereTwiceIsRemovedWhole() {
    var edit = edit("{'listen': [{'id': 'a'}, {'id': 'a'}]}");

    assertThat(edit.remove("a")).isTrue();

    assertThat(Config.read(edit.document()).listen()).isEmpty();
  }

  @Property(seed = "20261225", tries = 200)
  void everyQueueOfTheRelaysOwnIsEitherListenedToOrDraining(@ForAll Random random) {
    var edit = edit("{}");
    var listeners = new LinkedHashMap<String, Placement>();
    var left = new HashSet<String>();

    for (int step = 0; step < 20; step++) {
      String id = "l" + random.nextInt(3);
      Placement next =
          switch (random.nextInt(4)) {
            case 0 -> new Placement(spec("{'id': '%s'}".formatted(id)), "amqp-relay." + id);
            case 1 -> new Placement(spec("{'id': '%s', 'queue': 'q'}".formatted(id)), "q");
            case 2 ->
                new Placement(
                    spec("{'id': '%s', 'queue': ''}".formatted(id)), id + random.nextInt(2));
            default -> null;
          };
      Placement old = next == null ? listeners.remove(id) : listeners.put(id, next);
      if (old != null && !old.queue().equals("q")) {
        left.add(old.queue());
      }
      if (next == null) {
        assertThat(edit.remove(id)).isEqualTo(old != null);
      } else {
        edit.put(next);
        left.remove(next.queue());
      }

      var config = Config.read(edit.document());
      assertThat(config.listen()).containsExactlyElementsOf(listeners.values());
      assertThat(config.draining()).map(Placement::queue).containsExactlyInAnyOrderElementsOf(left);
    }
  }
}

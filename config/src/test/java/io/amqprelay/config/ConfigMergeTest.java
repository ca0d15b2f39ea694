package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ConfigMergeTest {
  private static ConfigMerge merge(String ancestor, String winner, String loser) {
    return ConfigMerge.of(json(ancestor), json(winner), json(loser));
  }

  private static List<String> ids(ConfigMerge merge) {
    return Config.read(merge.document()).listen().stream().map(Placement::id).toList();
  }

  @Test
  void eachSidesAdditionsRemovalsAndSettingsAreKept() {
    var merge =
        merge(
            "{'listen': [{'id': 'a'}, {'id': 'b'}], 'gateways': {'x': {}}}",
            "{'listen': [{'id': 'b'}, {'id': 'c'}], 'gateways': {'x': {}, 'y': {}}}",
            "{'Listen': [{'id': 'a'}, {'id': 'd'}], 'gateways': {'z': {}}, 'note': 1}");

    assertThat(merge.document())
        .isEqualTo(
            json(
                "{'listen': [{'id': 'c'}, {'id': 'd'}], 'gateways': {'y': {}, 'z': {}}, 'note': 1}"));
    assertThat(merge.warnings()).isEmpty();
  }

  @Test
  void changesToDifferentKeysOfOneListenerAreBothKept() {
    var merge =
        merge(
            "{'listen': [{'id': 'a'}]}",
            "{'listen': [{'id': 'a', 'Queue': 'q'}]}",
            "{'listen': [{'ID': 'a', 'binding': [{'exchange': 'e'}]}]}");

    assertThat(Config.read(merge.document()).listen())
        .map(Placement::spec)
        .containsExactly(spec("{'id': 'a', 'queue': 'q', 'binding': [{'exchange': 'e'}]}"));
    assertThat(merge.warnings()).isEmpty();
  }

  @Test
  void ofTwoChangesToOneKeyTheWinnersStandsWithAWarning() {
    var merge =
        merge(
            "{'listen': [{'id': 'a'}]}",
            "{'listen': [{'id': 'a', 'queue': 'won'}]}",
            "{'listen': [{'id': 'a', 'queue': 'lost'}]}");

    assertThat(Config.read(merge.document()).listen()).map(Placement::queue).containsExactly("won");
    assertThat(merge.warnings()).singleElement().asString().startsWith("listen.a.queue");
  }

  @Test
  void aChangeBeatsARemovalAndKeepsItsQueue() {
    var base = (ObjectNode) json("{'listen': [{'id': 'a'}]}");
    var removal = new ConfigEdit(base);
    removal.remove("a");
    var change = json("{'listen': [{'id': 'a', 'binding': [{'exchange': 'e'}]}]}");

    for (var merge :
        List.of(
            ConfigMerge.of(base, removal.document(), change),
            ConfigMerge.of(base, change, removal.document()))) {
      assertThat(merge.document()).isEqualTo(change);
      assertThat(merge.warnings()).hasSize(1);
    }
  }

  @Test
  void pausesMergeByIdEvenIfOneSideDropsTheKey() {
    var listen = "'listen': [{'id': 'a'}, {'id': 'b'}]";
    var base = "{%s, 'paused': {'a': true}}".formatted(listen);
    var resumed = "{%s}".formatted(listen);
    var paused = "{%s, 'paused': {'a': true, 'b': true}}".formatted(listen);

    for (var merge : List.of(merge(base, resumed, paused), merge(base, paused, resumed))) {
      assertThat(Config.read(merge.document()).paused()).containsExactly("b");
      assertThat(merge.warnings()).isEmpty();
    }
  }

  @Test
  void aListenerThatOutlivesItsRemovalStaysPaused() {
    var base = "{'listen': [{'id': 'a'}], 'paused': {'a': true}}";
    var removed = "{'listen': [], 'paused': {}}";
    var changed = "{'listen': [{'id': 'a', 'queue': 'q'}], 'paused': {'a': true}}";

    for (var merge : List.of(merge(base, removed, changed), merge(base, changed, removed))) {
      assertThat(Config.read(merge.document()).paused()).containsExactly("a");
    }
  }

  @Test
  void aNewSpellingDoesNotUndoARemoval() {
    assertThat(ids(merge("{'listen': [{'id': 'a'}]}", "{'listen': {'ID': 'a'}}", "{'listen': []}")))
        .isEmpty();
  }

  @Test
  void withoutAnAncestorNothingIsRemoved() {
    var merge =
        ConfigMerge.of(null, json("{'listen': [{'id': 'a'}]}"), json("{'listen': [{'id': 'b'}]}"));

    assertThat(ids(merge)).containsExactly("a", "b");
  }

  @Test
  void aListThatIsBrokenOnOneSideRemovesNothing() {
    var merge =
        merge(
            "{'listen': [{'id': 'a'}]}", "{'listen': 7}", "{'listen': [{'id': 'a'}, {'id': 'b'}]}");

    assertThat(ids(merge)).containsExactly("a", "b");
    assertThat(merge.warnings()).hasSize(1);
  }

  @Property(tries = 100, seed = "10")
  void commandsOnDifferentListenersAllTakeEffectAndNoQueueInUseIsDrained(@ForAll long seed) {
    var random = new Random(seed);
    var base = new ConfigEdit(ConfigEdit.defaultDocument());
    Set<String> expected = new HashSet<>();
    for (int n = 0; n < 6; n++) {
      command(base, "l" + random.nextInt(8), random, expected);
    }
    var sides = List.of(new ConfigEdit(base.document()), new ConfigEdit(base.document()));
    for (int n = 0; n < 10; n++) {
      int listener = random.nextInt(8);
      command(sides.get(listener % 2), "l" + listener, random, expected);
    }

    var merge = ConfigMerge.of(base.document(), sides.get(0).document(), sides.get(1).document());

    assertThat(ids(merge)).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(Config.read(merge.document()).draining())
        .noneMatch(it -> expected.contains(it.id()));
    assertThat(merge.warnings()).isEmpty();
  }

  private static void command(ConfigEdit edit, String id, Random random, Set<String> expected) {
    if (random.nextBoolean()) {
      edit.put(new Placement(spec("{'id': '" + id + "'}"), "amqp-relay." + id));
      expected.add(id);
    } else {
      edit.remove(id);
      expected.remove(id);
    }
  }
}

package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which queue a listener gets, and under which command the queue that it left is drained. */
class BacklogTest {
  private static final String OWN = "amqp-relay.a";

  private final ConfigEdit edit = new ConfigEdit((ObjectNode) json("{'listen': []}"));

  private Config config() {
    return Config.read(edit.document());
  }

  private String add(String spec) {
    Placement placed = config().place(spec(spec));
    edit.put(placed);
    assertThat(config().listener(placed.id())).contains(placed);
    return placed.queue();
  }

  private void editListen(String specs) {
    edit.document().set("listen", json(specs));
  }

  private List<JsonNode> drainingCommands() {
    return config().draining().stream().<JsonNode>map(it -> it.spec().command().toJson()).toList();
  }

  @Test
  void aLeftQueueKeepsItsConditionsAndTakesTheDropOfEveryLaterOverwrite() {
    add("{'id': 'a', 'command': {'where': 'body.n > 1', 'drop': 'body.x'}}");

    add("{'id': 'a', 'queue': 'q', 'command': {'where': 'body.n > 2', 'drop': 'body.y'}}");
    add("{'id': 'a', 'queue': 'r', 'command': {'drop': 'body.z'}}");
    edit.remove("a");

    assertThat(drainingCommands())
        .containsExactly(json("{'where': 'body.n > 1', 'drop': ['body.z', 'body.y', 'body.x']}"));
  }

  @Test
  void aDropThatIsAddedByAnEditCountsAtOnceAndIsRecorded() {
    add("{'id': 'a'}");
    edit.remove("a");

    editListen("[{'id': 'a', 'queue': 'q', 'command': {'drop': 'body.card'}}]");
    assertThat(drainingCommands()).containsExactly(json("{'drop': ['body.card']}"));

    edit.recordDrains();
    editListen("[]");
    assertThat(drainingCommands()).containsExactly(json("{'drop': ['body.card']}"));
  }

  @Test
  void aSpecWithNoIdPassesItsDropOnlyToTheListenerThatItReplaces() {
    String old = "{'binding': {'exchange': 'x'}}";
    add(old);
    add("{'binding': {'exchange': 'x'}, 'command': {'drop': 'body.card'}}");
    add("{'binding': {'exchange': 'x'}, 'command': {'feed': 'public', 'drop': 'body.name'}}");
    add("{'binding': {'exchange': 'y'}, 'command': {'drop': 'body.total'}}");

    edit.remove(spec(old).id());

    assertThat(drainingCommands()).containsExactly(json("{'drop': ['body.card']}"));
  }

  @Test
  void oldTemplatesThatNameANewlyDroppedValueAreLeftOut() {
    add(
        """
        {'id': 'a', 'command': {'feed': ['c.${body.card.no}', 'all'], 'dedupe': '${body.card}',
          'document': {'pay': {'card': 'no. ${body.card.no}', 'sum': '${body.sum}'}, 'n': 1}}}""");

    add("{'id': 'a', 'queue': 'q', 'command': {'drop': 'body.card'}}");

    assertThat(drainingCommands())
        .containsExactly(
            json(
                """
                {'feed': 'all', 'dedupe': false, 'drop': ['body.card'],
                 'document': {'pay': {'sum': '${body.sum}'}, 'n': 1}}"""));
  }

  @Test
  void aListenerTakesItsQueueBackIfItWouldStoreTheBacklogAlike() {
    add("{'id': 'a', 'command': {'filter': 'n=1'}}");
    edit.remove("a");

    assertThat(add("{'id': 'a', 'command': {'filter': 'n=1', 'drop': 'body.x'}}")).isEqualTo(OWN);
    assertThat(config().draining()).isEmpty();
  }

  @Test
  void eachOtherCommandGetsAQueueOfItsOwnAndKeepsIt() {
    add("{'id': 'a', 'command': {'drop': 'body.x'}}");
    edit.remove("a");
    String second = add("{'id': 'a'}");
    edit.remove("a");
    String third = add("{'id': 'a', 'command': {'filter': 'n=1'}}");

    assertThat(List.of(OWN, second, third)).doesNotHaveDuplicates();
    assertThat(config().draining()).map(Placement::queue).containsExactly(OWN, second);
    edit.finishDrain(OWN);
    edit.finishDrain(second);
    assertThat(add("{'id': 'a', 'command': {'filter': 'n=2'}}")).isEqualTo(third);

    edit.remove("a");
    edit.finishDrain(third);
    assertThat(edit.document()).isEqualTo(json("{'listen': []}"));
  }

  @Test
  void aListenerThatAnEditAddsAgainGetsAnotherQueueToo() {
    String id = "é".repeat(122);
    String first = add("{'id': '%s'}".formatted(id));
    edit.remove(id);

    editListen("[{'id': '%s', 'command': {'filter': 'n=1'}}]".formatted(id));
    String second = config().listen().get(0).queue();
    edit.finishDrain(first);

    assertThat(second).isNotEqualTo(first);
    assertThat(second.getBytes(UTF_8).length).isLessThanOrEqualTo(255);
    assertThat(config().listen().get(0).queue()).isEqualTo(second);
  }

  @Test
  void aListenerStaysOnAQueueThatAnEarlierReleaseLeftInDraining() {
    var document =
        json(
            """
            {'listen': [{'id': 'a'}], 'draining': [{'queue': 'amqp-relay.a',
              'listener': {'id': 'a', 'command': {'filter': 'n=1'}}}]}""");

    assertThat(Config.read(document).listen().get(0).queue()).isEqualTo(OWN);
  }
}

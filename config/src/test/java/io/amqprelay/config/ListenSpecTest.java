package io.amqprelay.config;

import static io.amqprelay.config.Samples.SPEC;
import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ListenSpecTest {
  @Property(seed = "20261225", tries = 300)
  void anySpellingGivesTheSameSpecAndTheSameDerivedId(@ForAll Random random) {
    JsonNode standard = ((ObjectNode) json(SPEC)).without("id");
    var charset = List.of("UTF-8", "UTF-16LE", "UTF-16BE").get(random.nextInt(3));
    String saved =
        (random.nextBoolean() ? "\uFEFF" : "")
            + respelt(standard, random).toPrettyString().replace("\n", "\r\n");

    var read = Json.readCommand(saved.getBytes(Charset.forName(charset)));

    assertThat(ListenSpec.read(read, "")).isEqualTo(ListenSpec.read(standard, ""));
  }

  private static JsonNode respelt(JsonNode json, Random random) {
    if (json.isArray()) {
      JsonNode only = respelt(json.get(0), random);
      return random.nextBoolean() ? only : Json.array().add(only);
    }
    if (!json.isObject()) {
      return json;
    }
    var entries = new ArrayList<>(json.properties());
    Collections.shuffle(entries, random);
    ObjectNode other = Json.object();
    for (var entry : entries) {
      String key = entry.getKey();
      boolean usersOwn = key.equals("arguments") || key.equals("document");
      boolean ownName = json.has("auto-delete") && (key.equals("queue") || key.equals("exchange"));
      var spellings =
          List.of(
              ownName ? "name" : key,
              key.replace('-', '_'),
              key.toUpperCase(Locale.ROOT),
              Pattern.compile("-(.)")
                  .matcher(key)
                  .replaceAll(it -> it.group(1).toUpperCase(Locale.ROOT)));
      other.set(
          spellings.get(random.nextInt(spellings.size())),
          usersOwn ? entry.getValue() : respelt(entry.getValue(), random));
    }
    return other;
  }

  @Property(seed = "20261225", tries = 5000)
  void anyJsonGivesASpecThatSurvivesSavingOrAnErrorThatNamesAKey(@ForAll Random random) {
    ListenSpec spec;
    try {
      spec = ListenSpec.read(Samples.spoiled(json(SPEC), random), "");
    } catch (ConfigException e) {
      assertThat(e.getMessage()).matches("(?s)(id|queue|exchange|binding|command|name)\\S*: .+");
      return;
    }
    assertThat(ListenSpec.read(Json.readCommand(Json.bytes(spec.toJson())), "")).isEqualTo(spec);
  }

  @Test
  void whatIsLeftOutGetsItsDefault() {
    var spec =
        spec(
            "{'id': 'a', 'exchange': ['t', {'name': 'd', 'type': 'direct'}],"
                + " 'binding': [{'exchange': 't'}, {'exchange': 'd'}]}");

    assertThat(spec.queueName()).isEqualTo("amqp-relay.a");
    assertThat(spec.queue().flags().is(Flags.Flag.DURABLE)).isTrue();
    assertThat(spec.exchanges()).extracting(ExchangeSpec::type).containsExactly("topic", "direct");
    assertThat(spec.bindings()).extracting(BindingSpec::routingKey).containsExactly("#", "");
  }

  /** Were it to change, a command sent again after an upgrade would make a second listener. */
  @Test
  void aDerivedIdNeverChanges() {
    assertThat(spec("{'queue': 'q'}").id()).isEqualTo("listener-2e5aa12e3311");
  }

  @Test
  void aMistakeIsNamedAsTheUserSpeltIt() {
    Map.of(
            "[]", "params: must be a JSON object",
            "{'id': ''}", "id: must have 1 to 244 bytes",
            "{'queue': {'autoDelete': 'yes'}}", "queue.autoDelete: must be true or false",
            "{'queue': {'durabel': true}}", "queue.durabel: unknown key",
            "{'queue': {'passive': true}}", "queue.passive: needs the name",
            "{'exchange': ['e', {'name': 'f', 'type': 'tropic'}]}", "exchange[1].type: must be",
            "{'binding': {'routing_key': 'a', 'routingKey': 'b'}}",
                "binding.routingKey: means the same",
            "{'queue': {'arguments': {'n': 99999999999999999999}}}",
                "queue.arguments.n: does not fit")
        .forEach(
            (text, message) ->
                assertThatThrownBy(() -> spec(text))
                    .isInstanceOf(ConfigException.class)
                    .hasMessageStartingWith(message));
  }
}

package io.amqprelay.e2e.listeners;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Result;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApplyIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  @BeforeEach
  void removeEveryListener() {
    texts(site.rpc().list(), "/id").forEach(site.rpc()::remove);
  }

  private static Result apply(Object file, String... options) {
    var args = Stream.concat(Stream.of("apply", "-"), Stream.of(options)).toArray(String[]::new);
    return site.cli().runWithInput(file.toString().getBytes(UTF_8), args);
  }

  private static JsonNode named(String word) {
    return spec(site.name(word)).put("queue", site.name(word));
  }

  @Test
  void makesTheListenersMatchAYamlFileAndKeepsAPause() {
    Stream.of("same", "changed", "gone").forEach(word -> site.rpc().add(named(word)));
    site.rpc().call("pause", json("{id: '%s'}", site.name("changed")));
    var yaml =
        """
        - {id: @same, queue: @same, exchange: @same, binding: {exchange: @same}}
        - id: @changed
          queue: @changed
          binding: {exchange: @changed, routing-key: user.*}
        - id: @new
          exchange: @new
          binding: {exchange: @new}
        """
            .replace("@", site.name(""));
    var effects =
        "added: ['%1$snew'], changed: ['%1$schanged'], unchanged: ['%1$ssame'], removed: ['%1$sgone']"
            .formatted(site.name(""));
    var before = site.settledConfig();

    var dry = apply(yaml, "--prune", "--dry-run", "--json-output");

    assertThat(dry.json()).isEqualTo(json("{'dry-run': true, %s}", effects));
    assertThat(dry.err()).contains("would create the topic exchange " + site.name("new"));
    assertThat(site.config()).isEqualTo(before);
    assertThat(site.amqp().exchangeExists(site.name("new"))).isFalse();

    var applied = apply(yaml, "--prune", "--json-output");

    assertThat(applied.json()).isEqualTo(json("{'dry-run': false, %s}", effects));
    assertThat(applied.err()).contains("created the topic exchange", "stays paused");
    assertThat(texts(site.rpc().list(), "/id")).hasSize(3).doesNotContain(site.name("gone"));
    assertThat(site.rpc().status(site.name("changed")).get("state").asText()).isEqualTo("paused");
    site.amqp().publish(site.name("new"), "applied", "hello");
    assertThat(site.awaitFeed("applied", 1)).hasSize(1);

    var after = site.settledConfig();
    assertThat(apply(yaml, "--prune").ok().out().lines().skip(1))
        .hasSize(3)
        .allMatch(line -> line.endsWith(" unchanged"));
    assertThat(site.config()).isEqualTo(after);
  }

  @Test
  void twoListenersSwapTheirKeysAndMissNoMessage() {
    var exchange = site.name("swapped");
    var yaml =
        """
        - {id: @one, exchange: @, binding: {exchange: @, routing-key: @%s}}
        - {id: @two, exchange: @, binding: {exchange: @, routing-key: @%s}}
        """
            .replace("@", exchange);
    apply(yaml.formatted("a", "b")).ok();

    var swap = CompletableFuture.supplyAsync(() -> apply(yaml.formatted("b", "a")));
    int sent = 0;
    while (!swap.isDone()) {
      site.amqp().publish(exchange, exchange + "a", String.valueOf(sent++));
    }

    swap.join().ok();
    assertThat(texts(site.rpc().list(), "/binding/0/routing-key"))
        .containsExactly(exchange + "b", exchange + "a");
    assertThat(site.rpc().list()).allMatch(spec -> spec.get("binding").size() == 1);
    var all = IntStream.range(0, sent).mapToObj(String::valueOf).collect(Collectors.toSet());
    await()
        .untilAsserted(
            () ->
                assertThat(Set.copyOf(texts(site.awaitFeed(exchange + "a", all.size()), "/body")))
                    .isEqualTo(all));
  }

  @Test
  void listsOwnOutputChangesNothing() {
    var command =
        json(
            """
            {filter: 'n>1', where: 'body.n < 9', drop: 'body.card', dedupe: '${body.id}',
             document: {big: 5000000000, half: 0.5, whole: 1e2}}
            """);
    site.rpc().add(spec(site.name("listed")).put("queue", "").set("command", command));

    var result = apply(site.rpc().call("list", json("{}")), "--prune", "--json-output").json();

    assertThat(texts(result.get("unchanged"), "")).containsExactly(site.name("listed"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      qeue: 'q'                                         | 2 | [1].qeue
      binding: {exchange: '@nowhere'}                   | 2 | nowhere does not exist
      exchange: {exchange: '@kept', type: 'direct'}     | 1 | inequivalent arg 'type'
      queue: {queue: '@kept', arguments: {'x-max-length': 5}} | 1 | x-max-length
      command: {db: '@config'}                          | 2 | command.db
      """)
  void aBadSpecAnywhereChangesNothing(String members, int exit, String message) {
    site.rpc().add(named("kept"));
    var before = site.settledConfig();

    var result =
        apply(
            json("[%s, {id: 'bad', %s}]", named("good"), members.replace("@", site.name(""))),
            "--prune");

    assertThat(result.exit()).isEqualTo(exit);
    assertThat(result.err()).contains(message);
    assertThat(site.config()).isEqualTo(before);
    assertThat(site.amqp().exchangeExists(site.name("good"))).isFalse();
  }

  @Test
  void aFailureThatOnlyTheAddShowsStopsBeforeAnyRemoval() {
    site.rpc().add(named("old"));
    var bad =
        json("{id: 'bad', queue: {queue: '%s', arguments: {'x-expires': -1}}}", site.name("bad"));

    var result = apply(json("[%s, %s]", named("done"), bad), "--prune");

    assertThat(result.exit()).isOne();
    assertThat(result.err()).contains("listener bad:", "apply stopped there");
    assertThat(result.out()).hasLineCount(2).containsPattern(site.name("done") + " +added");
    assertThat(texts(site.rpc().list(), "/id"))
        .containsExactly(site.name("old"), site.name("done"));
  }

  @Test
  @Tag("slow")
  void applies300ListenersInOneCall() {
    var exchange = site.name("many");
    var specs =
        IntStream.range(0, 300).mapToObj(n -> spec(exchange).put("id", exchange + n)).toList();

    assertThat(apply(specs, "--json-output").json().get("added")).hasSize(300);
    assertThat(apply(specs, "--json-output").json().get("unchanged")).hasSize(300);
    assertThat(site.rpc().list()).hasSize(300);
    assertThat(apply("[]", "--prune", "--json-output").json().get("removed")).hasSize(300);
  }
}

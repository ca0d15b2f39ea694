package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random adds, edits, removals, pauses, typos and restarts beside a publisher of numbered messages.
 * Each listener takes the multiples of one number, and must store all that were published between
 * its being added and its being removed. The seed fixes the steps, but not their timing.
 */
class RandomEditsIT extends BehindProxies {
  private static final int BATCH = 6;

  private final String exchange = site.name("numbers");
  private final List<String> ids = List.of(site.name("a"), site.name("b"));
  private final AtomicInteger begun = new AtomicInteger();
  private final AtomicInteger confirmed = new AtomicInteger();
  private final List<Duty> duties = new ArrayList<>();
  private final Map<String, List<Duty>> saved = new TreeMap<>();
  private final List<String> history = new ArrayList<>();
  private Random random;
  private Program relay;
  private volatile boolean publishing = true;

  private enum Step {
    ADD_OR_OVERWRITE,
    REMOVE,
    ADD_AGAIN_WHILE_DRAINING,
    PAUSE,
    TYPO,
    TYPO_WHILE_DOWN,
    RESTART
  }

  /** The messages that a listener must store: those of a range that all its divisors divide. */
  private static final class Duty {
    final String listener;
    final int from;
    final List<Integer> divisors = new ArrayList<>();
    int to = Integer.MAX_VALUE;

    Duty(String listener, int from, int divisor) {
      this.listener = listener;
      this.from = from;
      divisors.add(divisor);
    }

    IntStream numbers(int published) {
      return IntStream.range(from, Math.min(to, published))
          .filter(n -> divisors.stream().allMatch(divisor -> n % divisor == 0));
    }
  }

  @Test
  void noMessageIsLost() {
    run(20261230, 1);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void norInALongRun(long seed) {
    run(seed, 6);
  }

  /** Each round has every kind of step once, in a random order. */
  private void run(long seed, int rounds) {
    random = new Random(seed);
    relay = startRelay();
    ids.forEach(id -> save(id, false));
    var publisher = CompletableFuture.runAsync(this::publish, work -> new Thread(work).start());
    try {
      for (int round = 0; round < rounds; round++) {
        var steps = new ArrayList<>(List.of(Step.values()));
        while (!steps.isEmpty()) {
          var step = steps.remove(random.nextInt(steps.size()));
          var id = ids.get(random.nextInt(ids.size()));
          history.add("%s %s at %d".formatted(step, id, confirmed.get()));
          take(step, id);
          awaitMoreMessages();
        }
      }
    } finally {
      publishing = false;
    }
    publisher.join();
    saved.keySet().forEach(id -> call("resume", id));

    assertThat(duties.stream().flatMapToInt(it -> it.numbers(confirmed.get())).count())
        .isGreaterThan(50);
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(() -> assertThat(missing()).as("seed %d: %s", seed, history).isEmpty());
    site.settledConfig();
  }

  private void publish() {
    while (publishing) {
      int first = begun.getAndAdd(BATCH);
      site.amqp().publish(exchange, BATCH, n -> Message.of("n", "{\"n\":%d}".formatted(first + n)));
      confirmed.addAndGet(BATCH);
      // This only sets the publisher's rate.
      await().pollDelay(Duration.ofMillis(30)).until(() -> true);
    }
  }

  private void awaitMoreMessages() {
    int wanted = begun.get() + 2 * BATCH;
    await().until(() -> confirmed.get() >= wanted);
  }

  private List<String> missing() {
    Set<String> stored =
        site.couch().documents(site.messageDb()).stream()
            .map(it -> it.path("listener").asText() + " " + it.at("/body/n"))
            .collect(Collectors.toSet());
    return duties.stream()
        .flatMap(duty -> duty.numbers(confirmed.get()).mapToObj(n -> duty.listener + " " + n))
        .filter(message -> !stored.contains(message))
        .limit(20)
        .toList();
  }

  private void take(Step step, String id) {
    if (step != Step.ADD_OR_OVERWRITE && !saved.containsKey(id)) {
      save(id, random.nextBoolean());
    }
    switch (step) {
      case ADD_OR_OVERWRITE -> save(id, random.nextBoolean());
      case REMOVE -> remove(id);
      case ADD_AGAIN_WHILE_DRAINING -> {
        // The outage keeps the backlog in the queue; add would wait for its end.
        try (var outage = answerWrites(UNAVAILABLE)) {
          call("resume", id);
          await().until(() -> outage.hits() > 0);
          call("pause", id);
          awaitMoreMessages();
          remove(id);
          save(id, true);
        }
      }
      case PAUSE -> call("pause", id);
      case TYPO -> slip(() -> {});
      case TYPO_WHILE_DOWN -> {
        relay.kill();
        slip(() -> relay = startRelay());
      }
      case RESTART -> {
        if (random.nextBoolean()) {
          relay.kill();
        } else {
          relay.terminate().ok();
        }
        relay = startRelay();
      }
    }
  }

  private void call(String method, String id) {
    site.rpc().call(method, json("{id: '%s'}", id));
  }

  private void save(String id, boolean byEdit) {
    var ofListener = saved.computeIfAbsent(id, key -> new ArrayList<>());
    // The next divisor differs from the listener's last one.
    int divisor = 2 + (int) (duties.stream().filter(it -> it.listener.equals(id)).count() % 3);
    ObjectNode spec = Site.spec(exchange).put("id", id);
    spec.putObject("command").put("where", "int(body.n) % " + divisor + " == 0");
    // An overwrite that keeps the queue has its new condition judge what waits there.
    end(ofListener);
    ofListener.forEach(duty -> duty.divisors.add(divisor));
    if (byEdit) {
      site.editConfig(config -> without(config, id).withArrayProperty("listen").add(spec));
      await().until(() -> isDeclared(id, spec.get("command")));
    } else {
      site.rpc().add(spec);
    }
    var duty = new Duty(id, begun.get(), divisor);
    ofListener.add(duty);
    duties.add(duty);
  }

  private void remove(String id) {
    end(saved.remove(id));
    if (random.nextBoolean()) {
      site.rpc().remove(id);
    } else {
      site.editConfig(config -> without(config, id));
    }
    await().until(() -> declared(id).isEmpty());
  }

  private void end(List<Duty> ofListener) {
    ofListener.forEach(duty -> duty.to = Math.min(duty.to, confirmed.get()));
  }

  private static ObjectNode without(ObjectNode config, String id) {
    config.withArrayProperty("listen").removeIf(spec -> spec.path("id").asText().equals(id));
    return config;
  }

  private boolean isDeclared(String id, JsonNode command) {
    return declared(id).stream().anyMatch(spec -> spec.path("command").equals(command));
  }

  private List<JsonNode> declared(String id) {
    String record = site.configDb() + "/declared";
    return (site.couch().exists(record) ? site.couch().get(record) : json("{}"))
        .path("listeners")
        .valueStream()
        .map(item -> item.path("listener"))
        .filter(spec -> spec.path("id").asText().equals(id))
        .toList();
  }

  /** Spoils the config document, runs {@code meanwhile}, and puts the document right again. */
  private void slip(Runnable meanwhile) {
    List<Consumer<ObjectNode>> typos =
        List.of(
            config -> config.set("listeners", config.remove("listen")),
            config -> config.retain("_id", "_rev").put("feed-view", "lazy"),
            config -> config.remove("listen"),
            config -> config.put("listen", "all"),
            config -> ((ObjectNode) config.at("/listen/0")).put("bindigs", "#"));
    int choice = random.nextInt(typos.size() + 1);
    history.add("typo " + choice);
    String path = site.configDb() + "/config";
    if (choice == typos.size()) {
      await()
          .ignoreExceptions()
          .until(
              () -> site.couch().delete(path + "?rev=" + site.config().get("_rev").asText()),
              it -> true);
      meanwhile.run();
      await().until(() -> site.couch().exists(path));
      return;
    }
    ObjectNode good = (ObjectNode) json("{}");
    site.editConfig(
        config -> {
          good.removeAll().setAll(config.deepCopy());
          typos.get(choice).accept(config);
        });
    meanwhile.run();
    await().until(() -> !site.rpc().status().get("config-valid").asBoolean());
    awaitMoreMessages();
    good.remove("_rev");
    site.editConfig(config -> config.retain("_rev").setAll(good));
    await().until(() -> site.rpc().status().get("config-valid").asBoolean());
  }
}

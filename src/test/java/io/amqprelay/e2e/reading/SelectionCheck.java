package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Two relays store random messages from one queue; their answers are set against plain scans. */
final class SelectionCheck {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** At most so many pages of one selection are read. */
  private static final int PAGES = 3;

  private final Site site;
  private final Random random;
  private final String exchange;
  private final Map<Http, Program> relays = new LinkedHashMap<>();
  private int published;
  private int removed;
  private int copies;
  private int selecting;

  SelectionCheck(Site site, long seed) {
    this.site = site;
    random = new Random(seed);
    site.editConfig(config -> config.put("feed-view", "lazy").put("queue-type", "quorum"));
    launch();
    launch();
    relays.keySet().forEach(Http::awaitReady);
    exchange = site.name("posts");
    var command = json("{feed: ['${routing_key}', 'tag.${body.tag}']}");
    var queue = site.rpc().add(Site.spec(exchange).set("command", command)).get("queue").asText();
    await().atMost(PATIENCE).until(() -> site.amqp().consumers(queue) == 2);
  }

  private Http launch() {
    var http = new Http(Ports.free(), Http.KEY);
    relays.put(http, http.launch(site, site.cli()));
    return http;
  }

  void publish(int count) {
    site.amqp().publish(exchange, count, n -> message());
  }

  private Message message() {
    var properties = Amqp.PERSISTENT.builder().messageId("m" + published);
    if (random.nextBoolean()) {
      properties.correlationId("order " + random.nextInt(60));
    }
    var body =
        "{\"n\":%d,\"size\":%d,\"tag\":\"%d\"}"
            .formatted(published++, random.nextInt(10), random.nextInt(30));
    return new Message(feedName(), properties.build(), Message.of("", body).body());
  }

  private String feedName() {
    return Stream.generate(
            () -> RandomSelection.WORDS.get(random.nextInt(RandomSelection.WORDS.size())))
        .limit(1 + random.nextInt(5))
        .collect(Collectors.joining("."));
  }

  /** Kills the relay that indexes, and starts another in its place. */
  void killLeader() {
    var leader =
        await()
            .atMost(PATIENCE)
            .until(
                () ->
                    relays.keySet().stream()
                        .filter(it -> it.get("/status").json().get("lead").asBoolean())
                        .toList(),
                found -> found.size() == 1)
            .get(0);
    relays.remove(leader).kill();
    launch();
  }

  void awaitAllStored() {
    relays.keySet().forEach(Http::awaitReady);
    await("every message")
        .atMost(PATIENCE)
        .until(() -> site.couch().count(site.messageDb()) == published + copies - removed);
  }

  /** Waits until a query has fewer changes to read than are worth a step of the indexer. */
  void awaitIndexed() {
    IndexProbe.awaitReady(relays.keySet().iterator().next(), site.messageDb());
  }

  /** Deletes, moves and copies some documents, as another program or a replication would. */
  void editDirectly() {
    var documents = new ArrayList<>(scan());
    Collections.shuffle(documents, random);
    var batch = JsonNodes.MAPPER.createObjectNode();
    for (int i = 0; i < 160; i++) {
      var document = (ObjectNode) documents.get(i);
      switch (i % 4) {
        case 0 -> {
          document.put("_deleted", true);
          removed++;
        }
        case 1 -> document.put("feed", feedName());
        case 2 -> document.withObjectProperty("properties").put("correlation_id", "order 1");
        default -> {
          // An old place in its feeds, which it shares with the original.
          document.put("_id", "copy-" + copies++).remove("_rev");
        }
      }
      batch.withArrayProperty("docs").add(document);
    }
    assertThat(site.couch().post(site.messageDb() + "/_bulk_docs", batch).findValues("error"))
        .isEmpty();
  }

  private List<JsonNode> scan() {
    return site.couch().documents(site.messageDb());
  }

  /**
   * An answer has all that was stored before it was asked for, nothing that was not stored after,
   * and the scan's order. While nothing is written, that leaves one right answer.
   */
  void compareSelections(int count) {
    var before = scan();
    Map<RandomSelection, Answer> answers = new LinkedHashMap<>();
    for (int i = 0; i < count; i++) {
      var selection = new RandomSelection(random, before);
      answers.put(
          selection, ask(selection.path() + "&limit=" + List.of(1, 7, 60).get(random.nextInt(3))));
    }
    var after = scan();
    answers.forEach(
        (selection, answer) -> {
          var possible = selection.scan(after);
          if (!answer.ended() && !answer.ids().isEmpty()) {
            possible =
                possible.subList(
                    0, possible.indexOf(answer.ids().get(answer.ids().size() - 1)) + 1);
          }
          var required = Set.copyOf(selection.scan(before));
          assertThat(answer.ids())
              .as(selection.path())
              .isEqualTo(
                  possible.stream()
                      .filter(id -> required.contains(id) || answer.ids().contains(id))
                      .toList());
          selecting += answer.ids().isEmpty() ? 0 : 1;
        });
  }

  private record Answer(List<String> ids, boolean ended) {}

  private Answer ask(String path) {
    var http = relays.keySet().iterator().next();
    var ids = new ArrayList<String>();
    var cursor = "";
    for (int pages = 0; pages < PAGES; pages++) {
      var page = http.unchecked(http.request(path + cursor)).json();
      ids.addAll(texts(page.get("messages"), "/_id"));
      if (page.get("next").isNull()) {
        return new Answer(ids, true);
      }
      cursor = "&before=" + page.get("next").asText();
    }
    return new Answer(ids, false);
  }

  /** Only while nothing is written. */
  void compareCounts() {
    Map<String, Long> expected = new HashMap<>();
    scan()
        .forEach(
            it -> RandomSelection.feeds(it).forEach(feed -> expected.merge(feed, 1L, Long::sum)));
    var http = relays.keySet().iterator().next();
    for (var prefix : List.of("", "orders.é", "tag.1")) {
      Map<String, Long> listed = new HashMap<>();
      for (String cursor = ""; cursor != null; ) {
        var page =
            http.get("/feeds?limit=700&prefix=" + escape(prefix) + "&after=" + cursor).json();
        page.get("feeds")
            .forEach(
                it -> listed.merge(it.get("feed").asText(), it.get("count").asLong(), Long::sum));
        cursor = page.get("next").textValue();
      }
      var wanted = new HashMap<>(expected);
      wanted.keySet().removeIf(feed -> !feed.startsWith(prefix));
      assertThat(listed).as(prefix).isEqualTo(wanted);
    }
    for (var feed : List.of("", "orders", "tag.1", "nobody")) {
      assertThat(http.get("/feeds/-/count?feed=" + feed).json().get("count").asLong())
          .as(feed)
          .isEqualTo(expected.getOrDefault(feed, 0L));
    }
  }

  /** How many of the compared answers had a message. */
  int selecting() {
    return selecting;
  }
}

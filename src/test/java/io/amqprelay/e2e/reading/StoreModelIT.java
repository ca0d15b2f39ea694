package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.ManualClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.config.Config;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.harness.Fixture;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.ErasureRequest;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.open.MessageStores;
import io.amqprelay.store.open.Upkeep;
import io.amqprelay.store.periods.Period;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Sets each operation of a store against a plain list, through the ends of periods, erasures, edits
 * and restarts. The test runs the leader's upkeep and moves the clock. {@code -Dseed=N} tries other
 * operations.
 */
class StoreModelIT implements Upkeep.Owner {
  private static final Duration KEEP = Duration.ofHours(5);

  @RegisterExtension final Fixture site = new Fixture();

  @AutoClose
  final CouchClient couch =
      new CouchClient(
          Endpoint.parse(site.servers().couchUrl(), "test", "http", 5984, 6984),
          new TlsTrust(null));

  /** In the past, since a period is dropped only once it has expired by CouchDB's clock too. */
  private final ManualClock clock = new ManualClock(Instant.parse("2020-01-01T00:30:00Z"));

  private final Random random = new Random(Long.getLong("seed", 20));
  private final RelaySettings settings =
      Config.read(
              json(
                  "{'message-db': '%1$s', retention: {'%1$s': {keep: '5h', period: '2h'}}}",
                  site.messageDb()))
          .settings();
  private final Map<String, ObjectNode> model = new HashMap<>();
  private final Set<String> unfollowed = new HashSet<>();
  private MessageStore store;
  private Upkeep upkeep;
  private MessageFollower follower;
  private int made;
  private int selecting;

  @Test
  void everyOperationAgreesWithAPlainList() {
    restart();
    append(1);
    follower = store.follow(Selection.ALL, null);
    unfollowed.clear();
    for (int step = 0; step < 60; step++) {
      switch (step % 20 == 19 ? -1 : random.nextInt(10)) {
        case -1 -> erase();
        case 0 -> append(1_200);
        case 1, 2 -> append(1 + random.nextInt(60));
        case 3 -> editOrDelete();
        case 4 -> restart();
        case 5, 6 -> lead();
        default -> {
          lead();
          clock.advance(Duration.ofMinutes(random.nextInt(70)));
        }
      }
      follow();
      check();
    }
    assertThat(selecting).isGreaterThan(60);
    assertThat(site.couch().exists(site.messageDb() + "-20200101t000000z-2h"))
        .as("the first period is dropped")
        .isFalse();
  }

  private void restart() {
    var stores = new MessageStores(couch, clock);
    store = stores.open(site.messageDb(), this::settings);
    upkeep = new Upkeep(stores, this);
    follower = follower == null ? null : store.follow(Selection.ALL, follower.position());
  }

  private void lead() {
    for (int round = 0; round < 3; round++) {
      upkeep.retain();
      upkeep.round();
      clock.advance(Duration.ofSeconds(6));
    }
  }

  private long oldest() {
    return clock.instant().minus(KEEP).toEpochMilli() * 1_000;
  }

  private List<ObjectNode> kept() {
    return model.values().stream()
        .filter(it -> it.get("seq").asLong() >= oldest())
        .sorted(Comparator.comparing(it -> it.get("_id").asText()))
        .toList();
  }

  /** Most are new and of now. Some are as old as an import's, and some repeat an id. */
  private void append(int count) {
    var documents = new LinkedHashMap<String, ObjectNode>();
    var kept = kept();
    for (int n = 0; n < count; n++) {
      String id =
          random.nextInt(20) == 0 && !kept.isEmpty()
              ? kept.get(random.nextInt(kept.size())).get("_id").asText()
              : "m" + made++;
      documents.put(
          id,
          RandomDocuments.message(
              random,
              id,
              clock
                  .instant()
                  .minusMillis(
                      random.nextInt(8) == 0
                          ? random.nextInt(6 * 3_600_000)
                          : random.nextInt(1_000))));
    }
    var outcomes =
        store
            .appender(Appender.Observer.NONE)
            .appendOrThrow(
                documents.values().stream()
                    .map(
                        it ->
                            new NewMessage(
                                NewDocument.of(it, Map.of()), it.get("seq").asLong(), true))
                    .toList())
            .iterator();
    documents.forEach(
        (id, document) -> {
          var expected =
              document.get("seq").asLong() < oldest()
                  ? AppendOutcome.Kind.EXPIRED
                  : model.putIfAbsent(id, document) == null
                      ? AppendOutcome.Kind.WRITTEN
                      : AppendOutcome.Kind.EXISTS;
          assertThat(outcomes.next().kind()).as(id).isEqualTo(expected);
          if (expected == AppendOutcome.Kind.WRITTEN) {
            unfollowed.add(id);
          }
        });
  }

  /** As another program would, straight in CouchDB. */
  private void editOrDelete() {
    var kept = new ArrayList<>(kept());
    Collections.shuffle(kept, random);
    for (var old : kept.subList(0, Math.min(10, kept.size()))) {
      String id = old.get("_id").asText();
      var time = Instant.ofEpochMilli(old.get("seq").asLong() / 1_000);
      var edited = random.nextBoolean() ? RandomDocuments.message(random, id, time) : null;
      site.couch()
          .edit(
              Period.at(time, Duration.ofHours(2)).nameUnder(site.messageDb()),
              id,
              document ->
                  document
                      .retain("_id", "_rev")
                      .setAll(edited == null ? Json.object().put("_deleted", true) : edited));
      model.compute(id, (unused, before) -> edited);
    }
  }

  private void erase() {
    String feed = "user." + random.nextInt(RandomDocuments.USERS);
    var selection = Selection.ofFeed(feed);
    var installation = new Installation(couch, couch.database(site.configDb()), unused -> null);
    store.erase(
        new ErasureRequest(
            selection,
            false,
            false,
            installation.rejected(installation.config()).selectedFor(store.name(), selection),
            read -> {},
            step -> {}));
    model.values().removeIf(it -> RandomSelection.feeds(it).contains(feed));
  }

  private void follow() {
    clock.advance(Duration.ofSeconds(1));
    do {
      follower.next(Duration.ZERO).forEach(it -> unfollowed.remove(it.id()));
    } while (!follower.isAtEnd());
    assertThat(unfollowed)
        .as("missed by the follower")
        .allMatch(id -> model.get(id).get("seq").asLong() < oldest());
  }

  private void check() {
    var kept = kept();
    Map<String, Long> counts = new TreeMap<>();
    kept.forEach(
        it -> RandomSelection.feeds(it).forEach(feed -> counts.merge(feed, 1L, Long::sum)));
    assertThat(
            store.feeds("", null, 1_000).feeds().stream()
                .collect(Collectors.toMap(FeedList.Feed::feed, FeedList.Feed::count)))
        .isEqualTo(counts);
    String id = "m" + random.nextInt(made);
    assertThat(store.get(id) != null).as(id).isEqualTo(kept.contains(model.get(id)));
    for (int n = 0; n < 3 && !kept.isEmpty(); n++) {
      var question = new RandomQuestion(random, kept);
      selecting += question.check(store, kept) ? 1 : 0;
    }
  }

  @Override
  public RelaySettings settings() {
    return settings;
  }

  @Override
  public boolean isLeader() {
    return true;
  }

  @Override
  public boolean isCertain(String name, RetentionRule rule) {
    return true;
  }
}

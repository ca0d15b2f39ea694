package io.amqprelay.store.open;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.ManualClock;
import io.amqprelay.config.Config;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.periods.Period;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A store named {@code db} and its leader, on a CouchDB in memory and a clock that the test moves.
 */
final class StoreInMemory implements Upkeep.Owner, AutoCloseable {
  /** In the past, since a period is dropped only once it has expired by the server's clock too. */
  final ManualClock clock = new ManualClock(Instant.parse("2020-01-01T00:30:00Z"));

  final CouchInMemory couch;
  RelaySettings settings = RelaySettings.DEFAULTS;
  boolean certain = true;
  MessageStore store;
  Upkeep upkeep;

  StoreInMemory() {
    try {
      couch = new CouchInMemory();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    configure("{}");
    restart();
  }

  void configure(String retention) {
    settings =
        Config.read(
                Json.read(
                    "{'message-db': 'db', 'retention': %s}"
                        .formatted(retention)
                        .replace('\'', '"')
                        .getBytes(UTF_8)))
            .settings();
  }

  /** Forgets all that the process held. */
  void restart() {
    var stores = new MessageStores(couch.client, clock);
    store = stores.open("db", this::settings);
    upkeep = new Upkeep(stores, this);
  }

  /** Runs the leader's work once a second. */
  void run(int seconds) {
    for (int i = 0; i < seconds; i++) {
      upkeep.retain();
      while (upkeep.round()) {
        clock.advance(Duration.ofMillis(1));
      }
      clock.advance(Duration.ofSeconds(1));
    }
  }

  NewMessage message(String id, Duration ago) {
    long seq = Period.seqOf(clock.instant().minus(ago));
    ObjectNode document =
        Json.object()
            .put("_id", id)
            .put("feed", "f")
            .put("seq", seq)
            .put("listener", "l")
            .put("format", "json");
    document.putObject("body").put("id", id);
    return new NewMessage(NewDocument.of(document, Map.of()), seq, true);
  }

  List<AppendOutcome.Kind> append(List<NewMessage> messages) {
    return store.appender(Appender.Observer.NONE).appendOrThrow(messages).stream()
        .map(AppendOutcome::kind)
        .toList();
  }

  void append(String prefix, int count) {
    append(
        IntStream.range(0, count)
            .mapToObj(n -> message(prefix + n, Duration.ofMillis(count - n)))
            .toList());
  }

  CouchInMemory.Db db(String name) {
    return couch.databases.get(name);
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
    return certain;
  }

  @Override
  public void close() {
    couch.close();
  }
}

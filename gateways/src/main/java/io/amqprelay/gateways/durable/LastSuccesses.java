package io.amqprelay.gateways.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * When each of a gateway's durable subscriptions last took a delivery, by its token. Thread-safe.
 *
 * <p>All the times are in one local document, which each relay saves at most once a minute. In the
 * subscriptions' own documents they would cost a write each, and could win a conflict with a
 * subscribe.
 */
final class LastSuccesses {
  private static final Logger log = LoggerFactory.getLogger(LastSuccesses.class);
  private static final Duration SAVE_EVERY = Duration.ofMinutes(1);
  private static final String TIMES = "times";

  private final Database db;
  private final String documentId;
  private final BlockingCalls calls;
  private final Predicate<String> hasEnded;
  private final Map<String, Instant> onThisRelay = new ConcurrentHashMap<>();
  private final AtomicBoolean saveIsPlanned = new AtomicBoolean();
  private volatile Deadline nextSave = Deadline.in(Duration.ZERO);

  LastSuccesses(Database db, String gateway, BlockingCalls calls, Predicate<String> hasEnded) {
    this.db = db;
    this.documentId = "_local/amqp-relay-successes-" + gateway;
    this.calls = calls;
    this.hasEnded = hasEnded;
  }

  /** Never waits. */
  void record(String token, Instant at) {
    onThisRelay.put(token, at.truncatedTo(ChronoUnit.MILLIS));
    if (saveIsPlanned.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(nextSave.millisLeft(), MILLISECONDS)
          .execute(this::saveInBackground);
    }
  }

  /** This relay's times, and those that the others have saved. */
  Map<String, Instant> read() {
    return mergedWith(db.read(documentId));
  }

  private void saveInBackground() {
    nextSave = Deadline.in(SAVE_EVERY);
    saveIsPlanned.set(false);
    var unused =
        calls
            .run(() -> db.update(documentId, this::updated))
            .whenComplete(
                (saved, failure) -> {
                  if (failure != null) {
                    log.debug("{} is not saved until after the next success", documentId, failure);
                  }
                });
  }

  private ObjectNode updated(ObjectNode saved) {
    ObjectNode document = Json.object();
    ObjectNode times = document.putObject(TIMES);
    mergedWith(saved).forEach((token, at) -> times.put(token, at.toEpochMilli()));
    return document;
  }

  private Map<String, Instant> mergedWith(@Nullable JsonNode saved) {
    onThisRelay.keySet().removeIf(hasEnded);
    Map<String, Instant> times = new HashMap<>(onThisRelay);
    if (saved != null) {
      for (var time : saved.path(TIMES).properties()) {
        Instant at = Instant.ofEpochMilli(time.getValue().asLong());
        times.merge(time.getKey(), at, (own, other) -> own.isAfter(other) ? own : other);
      }
    }
    times.keySet().removeIf(hasEnded);
    return times;
  }
}

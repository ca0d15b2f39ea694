package io.amqprelay.ledger;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Turns retention on for a site, and copies each period's documents before the relay drops it, so
 * that a run can count them all at its end. Thread-safe.
 */
final class PeriodArchive implements AutoCloseable {
  static final Duration PERIOD = Duration.ofSeconds(5);

  private static final DateTimeFormatter START =
      DateTimeFormatter.ofPattern("uuuuMMdd't'HHmmss'z'").withZone(ZoneOffset.UTC);

  private final Site site;
  private final Duration keep;
  private final Map<String, PeriodCopy> copies = new HashMap<>();
  private final Thread reader = new Thread(this::readUntilClosed, "archive");
  private volatile boolean closed;

  private static final class PeriodCopy {
    final Map<String, LedgerDocument> documents = new HashMap<>();

    /** By id, when each was first seen with conflicts. */
    final Map<String, Instant> conflicted = new HashMap<>();

    String since = "0";

    /** When it was first found missing; null while it is there. */
    Instant gone;
  }

  PeriodArchive(Site site, Duration keep) {
    this.site = site;
    this.keep = keep;
    var rule =
        json(
            "{'%s': {keep: '%ds', period: '%ds'}}",
            site.messageDb(), keep.toSeconds(), PERIOD.toSeconds());
    site.editConfig(config -> config.set("retention", rule));
    reader.setDaemon(true);
    reader.start();
  }

  /** The databases of a site's periods, and of their indexes. */
  static List<String> databases(Site site) {
    return site.couch()
        .get("_all_dbs")
        .valueStream()
        .map(JsonNode::asText)
        .filter(name -> name.startsWith(site.messageDb() + "-2"))
        .toList();
  }

  private void readUntilClosed() {
    while (!closed) {
      try {
        read();
      } catch (RuntimeException couchDbIsDown) {
        // A later round reads what this one missed; else those messages count as lost.
      }
      Unchecked.run(() -> Thread.sleep(1_000));
    }
  }

  private synchronized void read() {
    List<String> existing = databases(site).stream().filter(it -> !it.endsWith("-index")).toList();
    Instant now = Instant.now();
    existing.forEach(name -> copies.computeIfAbsent(name, unused -> new PeriodCopy()));
    copies.forEach(
        (name, copy) ->
            copy.gone = existing.contains(name) ? null : copy.gone == null ? now : copy.gone);
    existing.forEach(name -> readChanges(name, copies.get(name)));
  }

  private void readChanges(String db, PeriodCopy copy) {
    var changes =
        site.couch()
            .get(db + "/_changes?include_docs=true&conflicts=true&since=" + escape(copy.since));
    for (JsonNode row : changes.get("results")) {
      String id = row.get("id").asText();
      Instant conflictedSince = copy.conflicted.remove(id);
      if (row.has("deleted")) {
        copy.documents.remove(id);
      } else if (!id.startsWith("_design/")) {
        copy.documents.put(id, LedgerDocument.from(row.get("doc")));
        if (row.get("doc").has("_conflicts")) {
          copy.conflicted.put(id, requireNonNullElse(conflictedSince, Instant.now()));
        }
      }
    }
    copy.since = changes.get("last_seq").asText();
  }

  private Instant end(String db) {
    int from = site.messageDb().length() + 1;
    return START.parse(db.substring(from, db.indexOf('-', from)), Instant::from).plus(PERIOD);
  }

  /** Waits, while relays run, until the periods so far are dropped, and reports what is wrong. */
  void awaitExpiry(Consumer<String> breach) {
    Instant last = Instant.now().plus(PERIOD);
    try {
      Awaitility.await()
          .pollInSameThread()
          .pollInterval(Duration.ofSeconds(1))
          .atMost(keep.multipliedBy(2).plusSeconds(60))
          .ignoreExceptions()
          .until(() -> endingBy(last).isEmpty());
    } catch (ConditionTimeoutException stillThere) {
      breach.accept("expired databases are still there: " + endingBy(last));
    }
    close();
    report(breach);
  }

  private List<String> endingBy(Instant time) {
    return databases(site).stream().filter(db -> !end(db).isAfter(time)).toList();
  }

  private synchronized void report(Consumer<String> breach) {
    copies.forEach(
        (db, copy) -> {
          if (copy.gone != null && copy.gone.isBefore(end(db).plus(keep))) {
            breach.accept(db + " was dropped early, by " + copy.gone);
          }
          if (!copy.conflicted.isEmpty()) {
            breach.accept(
                "%s was left with conflicts, first seen at %s".formatted(db, copy.conflicted));
          }
        });
    if (site.couch().count(site.messageDb()) > 0) {
      breach.accept("messages went to the plain database");
    }
  }

  /** The ids that are left in several periods, with the times, but for copies sent late. */
  synchronized Map<String, List<Instant>> repeatedIds() {
    Map<String, List<Instant>> times = new HashMap<>();
    for (PeriodCopy copy : copies.values()) {
      copy.documents.forEach(
          (id, document) ->
              times
                  .computeIfAbsent(id, unused -> new ArrayList<>())
                  .add(Instant.ofEpochMilli(document.seq() / 1_000)));
    }
    times.values().forEach(Collections::sort);
    times.values().removeIf(PeriodArchive::areFarApart);
    return times;
  }

  private static boolean areFarApart(List<Instant> sorted) {
    return IntStream.range(1, sorted.size())
        .allMatch(i -> Duration.between(sorted.get(i - 1), sorted.get(i)).compareTo(PERIOD) > 0);
  }

  /** All that the periods held, but for the publishers' copies that came too late to be found. */
  synchronized Map<String, List<LedgerDocument>> byFeed(Map<String, QueueHistory> histories) {
    Map<List<Object>, Long> lastSeq = new HashMap<>();
    List<LedgerDocument> all = new ArrayList<>();
    copies.values().forEach(copy -> all.addAll(copy.documents.values()));
    all.sort(Comparator.comparingLong(LedgerDocument::seq));
    List<LedgerDocument> counted = new ArrayList<>();
    Map<List<Object>, Integer> stored = new HashMap<>();
    for (LedgerDocument document : all) {
      List<Object> message = List.of(document.feed(), document.n());
      Long before = lastSeq.put(message, document.seq());
      QueueHistory history = histories.get(document.feed());
      int times = stored.merge(message, 1, Integer::sum);
      boolean lateCopy =
          before != null
              && history != null
              && times <= history.timesPublished(document.n())
              && document.seq() - before > PERIOD.toMillis() * 1_000;
      if (!lateCopy) {
        counted.add(document);
      }
    }
    return counted.stream().collect(Collectors.groupingBy(LedgerDocument::feed));
  }

  @Override
  public void close() {
    closed = true;
  }
}

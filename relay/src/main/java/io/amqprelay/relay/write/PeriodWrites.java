package io.amqprelay.relay.write;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import io.amqprelay.relay.periods.Periods;
import io.amqprelay.relay.periods.RepeatSearch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes each document to the database of its time, unless another one holds it, and answers as one
 * database would. Thread-safe.
 */
final class PeriodWrites {
  private final Periods periods;
  private final CouchDestination plain;
  private final Function<Period, RelayObserver> observers;
  private final Map<Period, CouchDestination> opened = new ConcurrentHashMap<>();

  /** Kept so that a database's shards are read only once. */
  private final Map<Period, CouchDestination> searched = new ConcurrentHashMap<>();

  /** {@code observers} gives what hears of the writes to a period's database. */
  PeriodWrites(Periods periods, CouchDestination plain, Function<Period, RelayObserver> observers) {
    this.periods = periods;
    this.plain = plain;
    this.observers = observers;
  }

  /**
   * A document that another database holds gets the row of a conflict. If one request fails, that
   * is the answer for all. The rule is null where retention is off.
   */
  BulkAnswer write(List<DatedDocument> documents, @Nullable RetentionRule configured) {
    RetentionRule rule = forWrites(configured);
    Map<String, JsonNode> rows = new HashMap<>();
    try {
      Map<CouchDestination, List<DatedDocument>> parts = new LinkedHashMap<>();
      for (DatedDocument document : documents) {
        parts.computeIfAbsent(at(document.time(), rule), unused -> new ArrayList<>()).add(document);
      }
      // Only now, since opening a period has read the list of the others anew.
      for (String id : heldElsewhere(documents, rule)) {
        rows.put(id, Json.object().put("id", id).put("error", "conflict"));
      }
      for (Map.Entry<CouchDestination, List<DatedDocument>> part : parts.entrySet()) {
        BulkAnswer failed = send(part.getKey(), part.getValue(), rows);
        if (failed != null) {
          return failed;
        }
      }
    } catch (CouchException e) {
      return new BulkAnswer.Failure(e, 0, false);
    }
    return new BulkAnswer.Rows(201, documents.stream().map(it -> rows.get(it.id())).toList());
  }

  /** Sends those that have no row yet, and adds theirs. Returns the answer if that has none. */
  private @Nullable BulkAnswer send(
      CouchDestination to, List<DatedDocument> part, Map<String, JsonNode> rows) {
    List<DatedDocument> missing = part.stream().filter(it -> !rows.containsKey(it.id())).toList();
    if (missing.isEmpty()) {
      return null;
    }
    List<String> ids = missing.stream().map(DatedDocument::id).toList();
    BulkAnswer answer = to.send(missing.stream().map(DatedDocument::document).toList());
    if (answer instanceof BulkAnswer.Rows written) {
      if (RowClassifier.defect(ids, written) != null) {
        return new BulkAnswer.Rows(written.status(), List.of());
      }
      written.rows().forEach(row -> rows.put(row.path("id").asText(), row));
      return null;
    }
    if (answer instanceof BulkAnswer.Failure failure && failure.error().isMissing()) {
      opened.values().remove(to);
    }
    return answer;
  }

  /** Throws unless the database for a message of this time takes a write. */
  void probe(Instant time, @Nullable RetentionRule rule) {
    try {
      at(time, forWrites(rule)).probe();
    } catch (CouchException e) {
      if (e.isMissing()) {
        opened.clear();
      }
      throw e;
    }
  }

  private @Nullable RetentionRule forWrites(@Nullable RetentionRule rule) {
    return rule == null ? null : periods.known().forWrites(rule);
  }

  /** The database for a message of this time. A period is opened on first use. */
  private CouchDestination at(Instant time, @Nullable RetentionRule rule) {
    if (rule == null) {
      return plain;
    }
    Period period = Period.at(time, rule.period());
    CouchDestination known = opened.get(period);
    return known != null ? known : open(period, rule);
  }

  private synchronized CouchDestination open(Period period, RetentionRule rule) {
    CouchDestination destination = opened.get(period);
    if (destination == null) {
      Database db = periods.open(period, rule);
      destination = plain.sibling(db, observers.apply(period));
      opened.keySet().retainAll(periods.known().periods());
      opened.put(period, destination);
    }
    return destination;
  }

  private Set<String> heldElsewhere(List<DatedDocument> documents, @Nullable RetentionRule rule) {
    boolean anywhere = documents.stream().anyMatch(it -> it.scope() == RepeatSearch.Scope.ALL);
    PeriodList list = anywhere ? periods.read() : periods.known();
    // The newest first, since most repeats are there.
    Map<Period, List<String>> wanted = new TreeMap<>(Comparator.reverseOrder());
    List<String> wantedInPlain = new ArrayList<>();
    for (DatedDocument document : documents) {
      RepeatSearch search = RepeatSearch.of(document.scope(), document.time(), list, rule);
      for (Period period : search.periods()) {
        wanted.computeIfAbsent(period, unused -> new ArrayList<>()).add(document.id());
      }
      if (search.plain()) {
        wantedInPlain.add(document.id());
      }
    }
    Set<String> held = new HashSet<>(plain.held(wantedInPlain));
    searched.keySet().retainAll(list.periods());
    wanted.forEach(
        (period, ids) -> {
          ids.removeIf(held::contains);
          held.addAll(searched.computeIfAbsent(period, this::forSearches).held(ids));
        });
    return held;
  }

  private CouchDestination forSearches(Period period) {
    return plain.sibling(periods.database(period), RelayObserver.NONE);
  }
}

package io.amqprelay.store.append;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.periods.RepeatSearch;
import io.amqprelay.store.periods.ScopeNotes;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes each document to the database of its time, unless another one holds it, and answers as one
 * database would. Thread-safe.
 */
final class PeriodWrites {

  private final PeriodDatabases periods;
  private final BulkWriter plain;

  private final Map<Period, BulkWriter> opened = new ConcurrentHashMap<>();

  /** Kept so that a database's shards are read only once. */
  private final Map<Period, BulkWriter> searched = new ConcurrentHashMap<>();

  PeriodWrites(PeriodDatabases periods, BulkWriter plain) {
    this.periods = periods;
    this.plain = plain;
  }

  /**
   * A document that another database holds gets the row of a conflict. If one request fails, that
   * is the answer for all. The rule is null where retention is off.
   */
  BulkAnswer write(List<NewMessage> documents, @Nullable RetentionRule configured) {
    RetentionRule rule = forWrites(configured);
    Map<String, JsonNode> rows = new HashMap<>();
    try {
      Map<BulkWriter, List<NewMessage>> parts = new LinkedHashMap<>();
      for (NewMessage document : documents) {
        parts
            .computeIfAbsent(at(Period.timeOf(document.seq()), rule), unused -> new ArrayList<>())
            .add(document);
      }
      // After the periods are opened, since opening one reads the list of periods anew.
      for (String id : heldElsewhere(documents, rule)) {
        rows.put(id, Json.object().put("id", id).put("error", "conflict"));
      }
      for (Map.Entry<BulkWriter, List<NewMessage>> part : parts.entrySet()) {
        BulkAnswer failed = send(part.getKey(), part.getValue(), rule, rows);
        if (failed != null) {
          return failed;
        }
      }
    } catch (CouchException e) {
      return new BulkAnswer.Failure(e, 0, false);
    }
    if (rule != null) {
      reopenEnded(documents, rule);
    }
    return new BulkAnswer.Rows(201, documents.stream().map(it -> rows.get(it.id())).toList());
  }

  /** Tells followers and the leader of a write to a period that they may have left alone. */
  private void reopenEnded(List<NewMessage> written, RetentionRule rule) {
    Instant now = periods.clock().instant();
    Set<Period> ended =
        written.stream()
            .map(it -> Period.at(Period.timeOf(it.seq()), rule.period()))
            .filter(it -> it.end().isBefore(now))
            .collect(Collectors.toSet());
    periods.closed().reopen(ended);
  }

  /**
   * Sends the documents that have no row yet, and adds their rows. Returns the answer if it has no
   * rows.
   */
  private @Nullable BulkAnswer send(
      BulkWriter to,
      List<NewMessage> part,
      @Nullable RetentionRule rule,
      Map<String, JsonNode> rows) {
    List<NewMessage> missing = part.stream().filter(it -> !rows.containsKey(it.id())).toList();
    if (missing.isEmpty()) {
      return null;
    }
    List<NewMessage> sent =
        Stream.concat(missing.stream(), ScopeNotes.of(missing, rule).stream()).toList();
    List<String> ids = sent.stream().map(NewMessage::id).toList();
    BulkAnswer answer = to.send(sent);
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
  private BulkWriter at(Instant time, @Nullable RetentionRule rule) {
    if (rule == null) {
      return plain;
    }
    Period period = Period.at(time, rule.period());
    BulkWriter known = opened.get(period);
    return known != null ? known : open(period, rule);
  }

  private synchronized BulkWriter open(Period period, RetentionRule rule) {
    BulkWriter destination = opened.get(period);
    if (destination == null) {
      Database db = periods.open(period, rule);
      destination = plain.sibling(db);
      opened.keySet().retainAll(periods.known().periods());
      opened.put(period, destination);
    }
    return destination;
  }

  private Set<String> heldElsewhere(List<NewMessage> documents, @Nullable RetentionRule rule) {
    boolean anywhere = documents.stream().anyMatch(NewMessage::mayBeStored);
    PeriodList list = anywhere ? periods.read() : periods.known();
    // The newest first, since most repeats are there.
    Map<Period, List<String>> wanted = new TreeMap<>(Comparator.reverseOrder());
    List<String> wantedInPlain = new ArrayList<>();
    for (NewMessage document : documents) {
      RepeatSearch search =
          RepeatSearch.of(
              RepeatSearch.Scope.of(document), Period.timeOf(document.seq()), list, rule);
      for (Period period : search.periods()) {
        wanted.computeIfAbsent(period, unused -> new ArrayList<>()).add(document.id());
      }
      if (search.plain()) {
        wantedInPlain.add(document.id());
      }
    }
    // A copy that has expired is in no read, so it makes no repeat.
    long oldest = list.oldestSeq(periods.clock().instant());
    wanted.keySet().removeIf(period -> Period.seqOf(period.end()) <= oldest);
    Set<String> held =
        new HashSet<>(plain.held(wantedInPlain, list.keep() == null ? null : oldest));
    searched.keySet().retainAll(list.periods());
    wanted.forEach(
        (period, ids) -> {
          ids.removeIf(held::contains);
          held.addAll(
              searched
                  .computeIfAbsent(period, this::forSearches)
                  .held(ids, Period.seqOf(period.start()) < oldest ? oldest : null));
        });
    return held;
  }

  private BulkWriter forSearches(Period period) {
    return plain.sibling(periods.database(period));
  }
}

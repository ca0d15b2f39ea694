package io.amqprelay.relay.write;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.Periods;
import io.amqprelay.relay.periods.RepeatSearch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores documents that no delivery waits for, by the rules that hold for batches. Thread-safe. */
public final class DirectWrites {
  /** A period's name has four digits for its year. */
  private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");

  private final Periods periods;
  private final @Nullable RetentionRule rule;
  private final PeriodWrites writes;

  /** A message's document, and the {@code seq} that is in it. */
  public record Item(NewDocument document, long seq) {}

  /** What became of a document. The reason is empty unless it is {@code REFUSED}. */
  public record Result(Kind kind, String reason) {
    public enum Kind {
      STORED,
      /** One of the databases holds its id already, or an earlier item has it. */
      EXISTS,
      /** It is older than {@code keep}, and was not stored. */
      EXPIRED,
      REFUSED
    }
  }

  /** The rule is null where retention is off. */
  public DirectWrites(Periods periods, @Nullable RetentionRule rule) {
    this.periods = periods;
    this.rule = rule;
    CouchDestination plain = new CouchDestination(periods.plain(), RelayObserver.NONE);
    writes = new PeriodWrites(periods, plain, period -> RelayObserver.NONE);
  }

  /**
   * Returns a result for each item, in their order. They go in one request for each period, so the
   * caller keeps them to a few megabytes.
   *
   * @throws ServerException if it is not known of all; it is safe to call again
   */
  public List<Result> store(List<Item> items) {
    Instant oldest = periods.read().oldestKept(rule, Instant.now());
    Map<String, DatedDocument> toWrite = new LinkedHashMap<>();
    List<@Nullable Result> early = new ArrayList<>(Collections.nCopies(items.size(), null));
    for (int i = 0; i < items.size(); i++) {
      Instant time = Period.timeOf(items.get(i).seq());
      DatedDocument dated =
          new DatedDocument(items.get(i).document(), time, RepeatSearch.Scope.ALL);
      if (oldest != null && time.isBefore(oldest)) {
        early.set(i, new Result(Result.Kind.EXPIRED, ""));
      } else if (rule != null && (time.isBefore(Instant.EPOCH) || time.isAfter(LATEST))) {
        early.set(i, new Result(Result.Kind.REFUSED, "its seq is in no period: " + time));
      } else if (toWrite.putIfAbsent(dated.id(), dated) != null) {
        early.set(i, new Result(Result.Kind.EXISTS, ""));
      }
    }
    Map<String, Result> written = new HashMap<>();
    writeInParts(List.copyOf(toWrite.values()), written);
    List<Result> results = new ArrayList<>();
    for (int i = 0; i < items.size(); i++) {
      Result own = early.get(i);
      Result ofId = written.get(items.get(i).document().id());
      boolean repeatsRefused =
          own != null && own.kind() == Result.Kind.EXISTS && ofId != null && !ofId.reason.isEmpty();
      results.add(own == null || repeatsRefused ? ofId : own);
    }
    return results;
  }

  private void writeInParts(List<DatedDocument> documents, Map<String, Result> results) {
    if (documents.isEmpty()) {
      return;
    }
    List<String> ids = documents.stream().map(DatedDocument::id).toList();
    BulkAnswer answer = writes.write(documents, rule);
    List<RowOutcome> outcomes = RowClassifier.classify(ids, answer);
    if (outcomes.get(0).kind() == RowOutcome.Kind.UNCONFIRMED) {
      throw answer instanceof BulkAnswer.Failure failure
          ? failure.error()
          : new ServerException(outcomes.get(0).reason());
    } else if (outcomes.get(0).kind() == RowOutcome.Kind.SPLIT) {
      writeInParts(documents.subList(0, ids.size() / 2), results);
      writeInParts(documents.subList(ids.size() / 2, ids.size()), results);
      return;
    }
    for (int i = 0; i < ids.size(); i++) {
      RowOutcome outcome = outcomes.get(i);
      Result.Kind kind =
          switch (outcome.kind()) {
            case WRITTEN -> Result.Kind.STORED;
            case EXISTS -> Result.Kind.EXISTS;
            default -> Result.Kind.REFUSED;
          };
      results.put(ids.get(i), new Result(kind, outcome.reason()));
    }
  }
}

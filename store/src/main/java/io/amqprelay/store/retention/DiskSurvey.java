package io.amqprelay.store.retention;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.index.DatabaseIndex;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.read.StoreReader;
import io.amqprelay.store.states.StateLog;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks CouchDB what one store has on disk. */
public record DiskSurvey(PeriodDatabases periods, StoreReader reader) {
  /** The present rate is that of the last day, or of the last periods if those are longer. */
  private static final Duration RECENT = Duration.ofDays(1);

  /** Over less time, or less than a period, a new database's empty files would pass for traffic. */
  private static final Duration LEAST_MEASURED = Duration.ofHours(1);

  public DiskUse read() {
    PeriodList list = periods.withUnlisted();
    Instant now = periods.clock().instant();
    List<DiskUse.Part> parts = new ArrayList<>(part(periods.plain(), null, list, now));
    list.periods()
        .forEach(period -> parts.addAll(part(periods.database(period), period, list, now)));
    long other =
        Stream.of(
                periods.listDatabase(),
                periods.plain().withSuffix(StateLog.SUFFIX),
                periods.plain().withSuffix(Rejection.databaseFor("")))
            .mapToLong(it -> requireNonNullElse(bytes(it), 0L))
            .sum();
    return new DiskUse(periods.name(), parts, other, projected(parts, list, now));
  }

  /** None for a database that does not exist. */
  private List<DiskUse.Part> part(
      Database messages, @Nullable Period period, PeriodList list, Instant now) {
    Database db = messages.onQueryConnections();
    return CouchException.unlessNoDatabase(
        () -> {
          JsonNode info = db.queries().info();
          List<String> designs = db.designIds();
          long count = info.path("doc_count").asLong() - designs.size();
          Instant expires = period != null && periods.isOwn(period) ? list.expiry(period) : null;
          return List.of(
              new DiskUse.Part(
                  db.name(),
                  count,
                  info.at("/sizes/file").asLong(),
                  bytes(db.withSuffix(DatabaseIndex.SUFFIX)),
                  viewBytes(db, designs),
                  hidden(db, count, period, list.oldestSeq(now)),
                  period == null ? null : period.start(),
                  period == null ? null : period.end(),
                  expires == null ? null : expires.truncatedTo(ChronoUnit.SECONDS)));
        },
        List.of());
  }

  private @Nullable Long hidden(Database db, long messages, @Nullable Period period, long oldest) {
    if (oldest == Long.MIN_VALUE
        || messages == 0
        || (period != null && Period.seqOf(period.start()) >= oldest)) {
      return 0L;
    } else if (period != null && Period.seqOf(period.end()) <= oldest) {
      return messages;
    }
    return reader.countExpired(db, oldest);
  }

  /** Design documents with the same views share one file. */
  private static long viewBytes(Database db, List<String> designs) {
    Map<String, Long> files = new HashMap<>();
    for (String id : designs) {
      if (!id.equals(PeriodDatabases.MARK)) {
        JsonNode view =
            db.queries()
                .query(
                    "_design/" + AdminRequests.escape(id.substring("_design/".length())) + "/_info",
                    Map.of(),
                    null,
                    row -> {})
                .path("view_index");
        files.put(view.path("signature").asText(), view.at("/sizes/file").asLong());
      }
    }
    return files.values().stream().mapToLong(it -> it).sum();
  }

  /** Null if there is no such database, or the user may not read it. */
  private static @Nullable Long bytes(Database db) {
    try {
      return db.queries().info().at("/sizes/file").asLong();
    } catch (CouchException e) {
      if (e.isMissingDatabase() || e.isDenied()) {
        return null;
      }
      throw e;
    }
  }

  /**
   * A period stays until its last message has expired, so at most {@code keep} and one period are
   * on disk.
   */
  private static @Nullable Long projected(List<DiskUse.Part> parts, PeriodList list, Instant now) {
    if (list.keep() == null || list.writing() == null) {
      return null;
    }
    Instant since = now.minus(Collections.max(List.of(RECENT, list.writing().period())));
    Instant first = now;
    long bytes = 0;
    for (DiskUse.Part part : parts) {
      if (part.start() != null
          && part.end() != null
          && part.end().isAfter(since)
          && part.start().isBefore(now)) {
        bytes += part.messages() == 0 ? 0 : part.totalBytes();
        first = Collections.min(List.of(first, part.start()));
      }
    }
    // Retention may have been turned on in the middle of the first period.
    Instant began = list.writing().since();
    Duration measured =
        Duration.between(
            began.isAfter(first) && began.isBefore(first.plus(list.writing().period()))
                ? began
                : first,
            now);
    if (measured.compareTo(Collections.min(List.of(LEAST_MEASURED, list.writing().period()))) < 0) {
      return null;
    }
    return (long)
        ((double) bytes
            * list.keep().plus(list.writing().period()).toMillis()
            / measured.toMillis());
  }
}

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
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks CouchDB what one store has on disk. */
public record DiskSurvey(PeriodDatabases periods, StoreReader reader) {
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
    return new DiskUse(
        periods.name(), parts, other, list.keep(), DiskProjection.of(parts, list, now));
  }

  /** None for a database that does not exist. */
  private List<DiskUse.Part> part(
      Database messages, @Nullable Period period, PeriodList list, Instant now) {
    Database db = messages.onQueryConnections();
    return db.unlessDeleted(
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
      return db.unlessDeleted(
              () -> Optional.of(db.queries().info().at("/sizes/file").asLong()),
              Optional.<Long>empty())
          .orElse(null);
    } catch (CouchException e) {
      if (e.isDenied()) {
        return null;
      }
      throw e;
    }
  }
}

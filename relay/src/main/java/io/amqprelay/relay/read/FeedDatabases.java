package io.amqprelay.relay.read;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import io.amqprelay.relay.periods.Periods;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The databases that reads under one name span. Thread-safe.
 *
 * @param periods null to read the plain database alone
 * @param retained whether the config document is known to have a retention rule for the name
 */
record FeedDatabases(IndexedDatabase plain, @Nullable Periods periods, boolean retained) {
  PeriodList list() {
    return periods == null ? PeriodList.NONE : periods.current(retained);
  }

  /** The period must be from the {@link #list}. */
  IndexedDatabase of(Period period) {
    return new IndexedDatabase(
        requireNonNull(periods).database(period),
        plain.recent(),
        plain.viewIsWarm(),
        plain.viewIsWarm() && period.isLongOver(Instant.now()));
  }

  /** The plain database, and then the periods from the newest to the oldest that is kept. */
  List<IndexedDatabase> all(PeriodList list) {
    List<IndexedDatabase> all = new ArrayList<>(List.of(plain));
    list.kept(Instant.now()).forEach(period -> all.add(1, of(period)));
    return all;
  }

  /** The database that has a message's attachments. For one with none, no request is made. */
  Database holding(JsonNode message) {
    if (periods != null && message.has("_attachments")) {
      Instant time = Period.timeOf(message.path("seq").asLong());
      for (Period period : periods.known().periods()) {
        if (period.contains(time)) {
          IndexedDatabase database = of(period);
          String id = message.path("_id").asText();
          if (unlessGone(database.db(), () -> database.document(id).isObject(), false)) {
            return database.db();
          }
        }
      }
    }
    return plain.db();
  }

  /** {@code none} if the database itself, and not just its index, has been dropped. */
  static <T> T unlessGone(Database db, Supplier<T> read, T none) {
    try {
      return read.get();
    } catch (CouchException e) {
      if (e.isMissingDatabase() && !db.onQueryConnections().exists()) {
        return none;
      }
      throw e;
    }
  }
}

package io.amqprelay.relay.retention;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import io.amqprelay.relay.periods.Periods;
import io.amqprelay.relay.read.FeedView;
import io.amqprelay.relay.write.DirectWrites;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The databases under one name: the plain one, and the periods that retention has made.
 * Thread-safe; its methods throw {@link ServerException}.
 */
public final class MessageDatabases {
  private final Periods periods;
  private final DirectWrites writes;
  private volatile boolean prepared;

  /** The rule is null where retention is off. Touches no server. */
  public MessageDatabases(Periods periods, @Nullable RetentionRule rule) {
    this.periods = periods;
    writes = new DirectWrites(periods, rule);
  }

  /**
   * Those that exist now: the plain one, and then the periods from the oldest, also those that have
   * expired and are not dropped yet. A period may be dropped at any moment.
   */
  public List<Database> all() {
    return Stream.concat(
            Stream.of(periods.plain()), listed().periods().stream().map(periods::database))
        .filter(Database::exists)
        .toList();
  }

  public boolean plainExists() {
    return periods.plain().exists();
  }

  /** The name, size and expiry of each of {@link #all}. */
  public List<ObjectNode> describe() {
    PeriodList list = listed();
    List<ObjectNode> rows = new ArrayList<>();
    List<@Nullable Period> plainAndPeriods = new ArrayList<>(list.periods());
    plainAndPeriods.add(0, null);
    for (Period period : plainAndPeriods) {
      try {
        rows.add(describe(period, list));
      } catch (CouchException e) {
        if (!e.isMissingDatabase()) {
          throw e;
        }
      }
    }
    return rows;
  }

  private ObjectNode describe(@Nullable Period period, PeriodList list) {
    Database db =
        (period == null ? periods.plain() : periods.database(period)).onQueryConnections();
    JsonNode info = db.queries().info();
    Instant expires = period != null && periods.isOwn(period) ? list.expiry(period) : null;
    return Json.object()
        .put("name", db.name())
        .put("db", periods.name())
        .put("messages", info.path("doc_count").asLong() - db.designIds().size())
        .put("bytes", info.at("/sizes/file").asLong())
        .put("index-bytes", indexBytes(db))
        .put("start", period == null ? null : period.start().toString())
        .put("end", period == null ? null : period.end().toString())
        .put(
            "expires", expires == null ? null : expires.truncatedTo(ChronoUnit.SECONDS).toString());
  }

  /** Null if there is no index, or the user may not read it. */
  private static @Nullable Long indexBytes(Database db) {
    try {
      return db.withSuffix("-index").queries().info().at("/sizes/file").asLong();
    } catch (CouchException e) {
      if (e.isMissingDatabase() || e.isDenied()) {
        return null;
      }
      throw e;
    }
  }

  /** With the periods that the list lacks, where the user may ask CouchDB for its databases. */
  private PeriodList listed() {
    PeriodList list = periods.read();
    try {
      return list.with(periods.existing());
    } catch (CouchException e) {
      if (e.isDenied()) {
        return list;
      }
      throw e;
    }
  }

  /**
   * Stores each document in the period of its own {@code seq}, or in the plain database without
   * retention, unless any of the databases holds its id. What is missing is created as a relay
   * would. See {@link DirectWrites#store}.
   */
  public List<DirectWrites.Result> store(List<DirectWrites.Item> items) {
    if (!prepared) {
      Database plain = periods.plain();
      plain.create();
      try {
        FeedView.ensure(plain);
      } catch (CouchException e) {
        // A mere member stores without the view, as a relay does.
        if (!e.isDenied()) {
          throw e;
        }
      }
      prepared = true;
    }
    return writes.store(items);
  }
}

package io.amqprelay.relay.periods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The periods under one database name, in CouchDB. Their list is a document of the config database,
 * since only a server admin may list databases. A period is in it before any message is in the
 * period. Thread-safe; its methods throw {@link CouchException}.
 */
public final class Periods {
  /** A design document, since a cluster restores those to a node that lost its disk. */
  private static final String MARK = "_design/amqp-relay-period";

  private final CouchClient couch;
  private final Database configDb;
  private final String name;
  private volatile PeriodList known = PeriodList.NONE;
  private volatile @Nullable Deadline lastRead;

  Periods(CouchClient couch, Database configDb, String name) {
    this.couch = couch;
    this.configDb = configDb;
    this.name = name;
  }

  public String name() {
    return name;
  }

  public Database plain() {
    return couch.database(name);
  }

  public Database database(Period period) {
    return couch.database(period.nameUnder(name));
  }

  /** The list as it was last read. Never blocks. */
  public PeriodList known() {
    return known;
  }

  /** The list as it is now. */
  public PeriodList read() {
    try {
      return remember(configDb.read(PeriodListJson.id(name)));
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return known;
      }
      throw e;
    }
  }

  /** The list as it was no longer ago than this. */
  public PeriodList readWithin(Duration age) {
    Deadline last = lastRead;
    return last != null && System.nanoTime() - last.nanos() < age.toNanos() ? known : read();
  }

  /** The list from a quorum, with its conflicts merged. */
  public PeriodList readResolved() {
    return remember(
        configDb.readResolved(
            PeriodListJson.id(name),
            (winner, loser) ->
                PeriodListJson.write(name, parse(winner).merge(parse(loser)))
                    .set("_rev", winner.get("_rev"))));
  }

  /** Changes the list, again if another write came between. */
  public PeriodList update(UnaryOperator<PeriodList> change) {
    return remember(
        configDb.update(
            PeriodListJson.id(name), old -> PeriodListJson.write(name, change.apply(parse(old)))));
  }

  private PeriodList parse(@Nullable JsonNode document) {
    return PeriodListJson.read(name, document);
  }

  private PeriodList remember(@Nullable JsonNode document) {
    PeriodList list = parse(document);
    known = list;
    lastRead = Deadline.now();
    return list;
  }

  /** The periods whose databases CouchDB has, listed or not. It takes a server admin. */
  public List<Period> existing() {
    return couch.databasesStartingWith(name + "-").stream()
        .map(database -> Period.ofDatabase(name, database))
        .filter(Objects::nonNull)
        .sorted()
        .toList();
  }

  /** Writes the list if there is none. */
  public PeriodList begin(RetentionRule rule) {
    if (!read().equals(PeriodList.NONE)) {
      return known;
    }
    PeriodList first = PeriodList.first(existing(), rule, Instant.now());
    configDb.create();
    return update(old -> old.equals(PeriodList.NONE) ? first : old);
  }

  /**
   * Makes a period ready for messages, with the rights and design documents that the plain database
   * has. Any number of relays may do so at once, and a later call finishes one that was cut off.
   */
  public Database open(Period period, RetentionRule rule) {
    Database db = database(period);
    try {
      begin(rule);
      db.create();
      // Only a period with the mark gets messages, so one with messages and no mark is another's.
      if (!isMarked(db) && holdsNoMessages(db)) {
        copyFromPlain(db);
        db.update(MARK, old -> old.put("database", db.name()).put("autoupdate", false));
      }
      update(list -> list.with(List.of(period)));
      return db;
    } catch (CouchException e) {
      if (!e.isDenied()) {
        throw e;
      }
      String message = "retention needs a CouchDB server admin, to create the database ";
      throw new CouchException(
          e.status(), e.reason(), message + db.name() + ": " + e.getMessage(), e);
    }
  }

  /** Whether a relay made this database as a period. A copy under another name is none. */
  public static boolean isMarked(Database db) {
    JsonNode mark = db.read(MARK);
    return mark != null && mark.path("database").asText().equals(db.name());
  }

  private static boolean holdsNoMessages(Database db) {
    List<String> others = new ArrayList<>();
    db.queries()
        .queryWhile(
            "_all_docs",
            Map.of("limit", "1000"),
            null,
            row -> {
              String id = row.path("id").asText();
              return id.startsWith("_design/") || !others.add(id);
            });
    return others.isEmpty();
  }

  private void copyFromPlain(Database db) {
    Database plain = plain();
    plain.create();
    db.copyRightsFrom(plain);
    List<String> designs = new ArrayList<>();
    plain
        .queries()
        .query("_design_docs", Map.of(), null, row -> designs.add(row.path("id").asText()));
    for (String id : designs) {
      if (!id.equals(MARK)) {
        ObjectNode copy = plain.readWithAttachments(id).without("_rev");
        copy.path("_attachments").forEach(it -> ((ObjectNode) it).retain("content_type", "data"));
        db.update(id, Json.object(), old -> old.isEmpty() ? copy : old);
      }
    }
  }
}

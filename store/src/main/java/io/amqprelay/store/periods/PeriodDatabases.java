package io.amqprelay.store.periods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The periods under one database name, in CouchDB. Their list is a document in {@code
 * <name>-periods}, which has the plain database's rights, since only a server admin may list
 * databases. A period is in it before any message is in the period. Thread-safe; its methods throw
 * {@link ServerException}.
 */
public final class PeriodDatabases {
  /** A design document, since a cluster restores those to a node that lost its disk. */
  public static final String MARK = "_design/amqp-relay-period";

  /** The document that names the last databases that relays set out to create. */
  private static final String CREATING = "creating";

  private static final int CREATIONS_REMEMBERED = 50;

  /** Without retention no period is made, so a list stays true. */
  private static final Duration TRUSTED = Duration.ofSeconds(5);

  private final CouchClient couch;
  private final Database listDb;
  private final String name;
  private final RelayClock clock;
  private final ClosedPeriodsDocument closed;
  private volatile PeriodList known = PeriodList.NONE;
  private volatile @Nullable Deadline lastRead;

  /** Touches no server. */
  public PeriodDatabases(CouchClient couch, String name, RelayClock clock) {
    this.couch = couch;
    this.clock = clock;
    listDb = couch.database(name, "-periods");
    this.name = name;
    closed = new ClosedPeriodsDocument(listDb.onQueryConnections(), clock);
  }

  public RelayClock clock() {
    return clock;
  }

  public ClosedPeriodsDocument closed() {
    return closed;
  }

  /** The database that has the list of periods. */
  public Database listDatabase() {
    return listDb;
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

  /** The date on CouchDB's clock. */
  public Instant serverDate() {
    return couch.date();
  }

  /** The list as it was last read. Never blocks. */
  public PeriodList known() {
    return known;
  }

  /** The list as it is now. */
  public PeriodList read() {
    try {
      return remember(listDb.read(PeriodListJson.ID));
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return remember(null);
      }
      throw e;
    }
  }

  /** The list for a read. Without retention, that seldom takes a request. */
  public PeriodList current(boolean retained) {
    return readUnlessWithin(TRUSTED, retained);
  }

  /**
   * Like {@link #current}, but reads a little sooner, so that queries find a list that they can
   * trust.
   */
  public PeriodList refresh(boolean retained) {
    return readUnlessWithin(TRUSTED.minusSeconds(2), retained);
  }

  private PeriodList readUnlessWithin(Duration age, boolean retained) {
    Deadline last = lastRead;
    return !retained
            && known.writing() == null
            && last != null
            && clock.nanos() - last.nanos() < age.toNanos()
        ? known
        : read();
  }

  /** The list from a quorum, with its conflicts merged. */
  public PeriodList readResolved() {
    return remember(
        listDb.readResolved(
            PeriodListJson.ID,
            (winner, loser) ->
                PeriodListJson.write(name, parse(winner).merge(parse(loser)))
                    .set("_rev", winner.get("_rev"))));
  }

  /** Changes the list, again if another write came between. */
  public PeriodList update(UnaryOperator<PeriodList> change) {
    return remember(
        listDb.update(
            PeriodListJson.ID, old -> PeriodListJson.write(name, change.apply(parse(old)))));
  }

  private PeriodList parse(@Nullable JsonNode document) {
    return PeriodListJson.read(name, document);
  }

  private PeriodList remember(@Nullable JsonNode document) {
    PeriodList list = parse(document);
    known = list;
    lastRead = clock.in(Duration.ZERO);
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

  /** The list with the periods that it lacks, where the user may ask CouchDB for its databases. */
  public PeriodList withUnlisted() {
    PeriodList list = read();
    try {
      return list.with(existing());
    } catch (CouchException e) {
      if (e.isDenied()) {
        return list;
      }
      throw e;
    }
  }

  /** The periods that have ended, of which CouchDB has the database or its index. */
  public List<Period> leftOver(Instant now) {
    return couch.databasesStartingWith(name + "-").stream()
        .map(database -> Period.ofDatabase(name, database.replaceFirst("-index$", "")))
        .filter(period -> period != null && period.end().isBefore(now))
        .toList();
  }

  /** Writes the list if there is none. */
  public PeriodList begin(RetentionRule rule) {
    if (!read().equals(PeriodList.NONE)) {
      return known;
    }
    PeriodList first;
    try {
      first = PeriodList.first(existing(), rule, clock.instant());
      checkListDatabase();
      plain().create();
      listDb.createUnsharded(plain());
    } catch (CouchException e) {
      throw explained(e, listDb);
    }
    return update(old -> old.equals(PeriodList.NONE) ? first : old);
  }

  /** Its rights get overwritten, so it must not be somebody's own that only has the name. */
  private void checkListDatabase() {
    if (listDb.exists()
        && !List.of(PeriodListJson.ID, CREATING, ClosedPeriodsDocument.ID)
            .containsAll(listDb.firstIds(4))) {
      throw new ServerException(
          "retention needs the database %s for its list of periods, but that holds other documents"
              .formatted(listDb.name()));
    }
  }

  /**
   * Makes a period ready for messages, with the rights and design documents that the plain database
   * has. Any number of relays may do so at once, and a later call finishes one that was cut off.
   */
  public Database open(Period period, RetentionRule rule) {
    Database db = database(period);
    begin(rule);
    try {
      if (!db.exists()) {
        listDb.update(CREATING, old -> withCreation(old, period));
        db.create();
      }
      // Only a period with the mark gets messages, so one with messages and no mark is another's.
      if (!isMarked(db) && holdsNoMessages(db)) {
        copyFromPlain(db);
        db.update(MARK, old -> old.put("database", db.name()).put("autoupdate", false));
      }
      update(list -> list.with(List.of(period)));
      return db;
    } catch (CouchException e) {
      throw explained(e, db);
    }
  }

  private static CouchException explained(CouchException e, Database db) {
    String need = "retention needs a CouchDB server admin, to create " + db.name();
    return e.isDenied()
        ? new CouchException(e.status(), e.reason(), need + ": " + e.getMessage(), e)
        : e;
  }

  private static ObjectNode withCreation(ObjectNode creations, Period period) {
    ArrayNode ids = creations.withArrayProperty("periods");
    if (!names(creations, period)) {
      ids.insert(0, period.id()).remove(CREATIONS_REMEMBERED);
    }
    return creations;
  }

  private static boolean names(JsonNode creations, Period period) {
    return creations.path("periods").valueStream().anyMatch(id -> id.asText().equals(period.id()));
  }

  /** Whether a relay made the period's database, even if it was cut off before the mark. */
  public boolean isOwn(Period period) {
    Database db = database(period);
    return isMarked(db)
        || (listDb.readBranches(CREATING).stream().anyMatch(it -> names(it, period))
            && holdsNoMessages(db));
  }

  /** A copy of a period under another name has a mark that does not count. */
  private static boolean isMarked(Database db) {
    JsonNode mark = db.read(MARK);
    return mark != null && mark.path("database").asText().equals(db.name());
  }

  private static boolean holdsNoMessages(Database db) {
    return db.firstIds(1_000).stream().allMatch(id -> id.startsWith("_design/"));
  }

  /**
   * Gives the periods the plain database's rights, if those have changed. The list's database gets
   * them last, and so shows whether they have.
   */
  public void passOnRights(List<Period> periods) {
    if (!listDb.hasRightsOf(plain())) {
      for (Period period : periods) {
        if (isOwn(period)) {
          database(period).copyRightsFrom(plain());
        }
      }
      listDb.copyRightsFrom(plain());
    }
  }

  private void copyFromPlain(Database db) {
    Database plain = plain();
    plain.create();
    db.copyRightsFrom(plain);
    for (String id : plain.designIds()) {
      if (!id.equals(MARK)) {
        ObjectNode copy = plain.readWithAttachments(id).without("_rev");
        copy.path("_attachments").forEach(it -> ((ObjectNode) it).retain("content_type", "data"));
        db.update(id, Json.object(), old -> old.isEmpty() ? copy : old);
      }
    }
  }
}

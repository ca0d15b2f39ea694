package io.amqprelay.store.states;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.words.Words;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.StateChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A numbered log of changes of state, each for up to a page of messages. A process holds what it
 * comes to in memory, in about 40 bytes for each message that has a state. Only one writer can
 * create the next number, so a change is atomic. Thread-safe.
 */
public final class StateLog implements DeadLetterStates {
  public static final String SUFFIX = "-states";

  private static final DeadLetterState[] STATES = DeadLetterState.values();

  /** The log is read anew after so long, which forgets the messages that have expired. */
  private static final Duration HELD = Duration.ofHours(6);

  private final Database messages;
  private final Database db;
  private final RelayClock clock;

  /** Guards the writes and the reads of the log. Looking a state up never waits for it. */
  private final Object requests = new Object();

  /** By a message's key: its last record's number and its state. */
  private LongMap states = new LongMap();

  private @Nullable StateRecord last;
  private Deadline readAnew;
  private volatile long expiredUpTo = Long.MIN_VALUE;

  /** The changes that were looked up since the last refresh, since many messages share one. */
  private final Cache<Long, Optional<StateChange>> changes =
      CacheBuilder.newBuilder().maximumSize(32).build();

  public StateLog(Database messages, RelayClock clock) {
    this.messages = messages;
    this.clock = clock;
    db = messages.withSuffix(SUFFIX);
    readAnew = clock.in(HELD);
  }

  public Database database() {
    return db;
  }

  @Override
  public void refresh() {
    synchronized (requests) {
      changes.invalidateAll();
      StateRecord known = last;
      // The database may have been deleted or restored.
      boolean continues = known != null && !readAnew.passed() && stillHas(known);
      LongMap into = continues ? states : new LongMap();
      if (!continues) {
        last = null;
        readAnew = clock.in(HELD);
      }
      try {
        CouchException.unlessNoDatabase(() -> readNewRecords(into), false);
      } catch (RuntimeException e) {
        // A new map that is read in part is dropped, so the next read must start at the first
        // record.
        last = continues ? last : null;
        throw e;
      }
      synchronized (this) {
        states = into;
      }
    }
  }

  private boolean readNewRecords(LongMap into) {
    forEach(nextNumber(), (record, revision) -> apply(record, into));
    // A cluster lists one copy, which may lag, and reads a document from a quorum.
    for (JsonNode next = db.read(StateRecord.idOf(nextNumber()));
        next != null;
        next = db.read(StateRecord.idOf(nextNumber()))) {
      apply(StateRecord.read(next), into);
    }
    return true;
  }

  private boolean stillHas(StateRecord known) {
    return changeOf(known.number())
        .filter(it -> it.at().toEpochMilli() == known.change().at().toEpochMilli())
        .isPresent();
  }

  private long nextNumber() {
    return last == null ? 1 : last.number() + 1;
  }

  private void forEach(long from, BiConsumer<StateRecord, String> each) {
    db.queries()
        .query(
            "_all_docs",
            Map.of("include_docs", "true", "startkey", '"' + StateRecord.idOf(from) + '"'),
            null,
            row -> {
              if (StateRecord.isRecord(row.path("doc"))) {
                each.accept(StateRecord.read(row.path("doc")), Revisions.of(row.path("doc")));
              }
            });
  }

  @SuppressWarnings("EnumOrdinal") // Held in memory only.
  private synchronized void apply(StateRecord record, LongMap into) {
    record
        .messages()
        .forEach(
            key ->
                into.put(key, record.number() * STATES.length + record.change().state().ordinal()));
    last = record;
  }

  private synchronized long lookUp(MessageContent message) {
    return states.get(StateRecord.keyOf(message.id(), message.seq()));
  }

  @Override
  public DeadLetterState of(MessageContent message) {
    return STATES[(int) (lookUp(message) % STATES.length)];
  }

  @Override
  public @Nullable StateChange lastChange(MessageContent message) {
    long number = lookUp(message) / STATES.length;
    return number == 0
        ? null
        : changes.asMap().computeIfAbsent(number, this::changeOf).orElse(null);
  }

  private Optional<StateChange> changeOf(long number) {
    return CouchException.unlessNoDatabase(
        () -> Optional.ofNullable(db.read(StateRecord.idOf(number))).map(StateChange::read),
        Optional.empty());
  }

  @Override
  public <M extends MessageContent> List<M> change(
      List<M> all, Predicate<M> test, StateChange change) {
    synchronized (requests) {
      while (true) {
        refresh();
        List<M> changed = all.stream().filter(test).toList();
        if (changed.isEmpty()) {
          return changed;
        }
        StateRecord record =
            new StateRecord(
                nextNumber(),
                change,
                changed.stream().mapToLong(MessageContent::seq).min().orElseThrow(),
                changed.stream().mapToLong(MessageContent::seq).max().orElseThrow(),
                changed.stream().map(it -> StateRecord.keyOf(it.id(), it.seq())).toList());
        if (create(record)) {
          apply(record, states);
          return changed;
        }
      }
    }
  }

  /** Returns false if another writer was first. */
  private boolean create(StateRecord record) {
    ObjectNode json = record.toJson();
    try {
      if (last == null) {
        createDatabase();
      }
      if (record.change().note() != null || record.change().edit() != null) {
        db.copyRightsFrom(messages);
      }
      db.write(json);
      // Two writers through different nodes of a cluster can both succeed, and one of them wins.
      return !db.isReplicated()
          || Revisions.of(db.readBranches(StateRecord.idOf(record.number())).get(0))
              .equals(Revisions.of(json));
    } catch (CouchException e) {
      if (e.isConflict()) {
        return false;
      }
      throw e.needsAdmin()
          ? new ServerException(
              "only a CouchDB server admin may create "
                  + db.name()
                  + " or change its rights: "
                  + e.getMessage(),
              e)
          : e;
    }
  }

  private void createDatabase() {
    db.createUnsharded(messages);
    if (!isOwn()) {
      throw new ServerException(
          "the states of dead letters need the database "
              + db.name()
              + ", which holds other documents");
    }
  }

  /** Whether the database exists, and is not somebody's that only has the name. */
  public boolean isOwn() {
    return db.exists()
        && db.firstIds(3).stream().allMatch(id -> id.matches("[0-9]{12}|_design/.*"));
  }

  /**
   * Takes messages out of the log, by their ids and {@code seq}s. Its files keep them until they
   * are compacted.
   */
  public void erase(List<Cursor> erased) {
    Set<Long> keys =
        erased.stream().map(it -> StateRecord.keyOf(it.id(), it.seq())).collect(Collectors.toSet());
    refresh();
    synchronized (this) {
      keys.removeIf(key -> states.get(key) == 0);
    }
    if (!keys.isEmpty()) {
      rewrite(record -> record.messages().stream().anyMatch(keys::contains), keys);
    }
  }

  /** Drops each note and edit that has a text in it, in any case. */
  public void eraseText(String text) {
    String sought = Words.inOneCase(text);
    rewrite(
        record ->
            Stream.of(record.change().note(), Objects.toString(record.change().edit(), null))
                .anyMatch(it -> it != null && Words.inOneCase(it).contains(sought)),
        Set.of());
  }

  private void rewrite(Predicate<StateRecord> which, Set<Long> erased) {
    CouchException.unlessNoDatabase(
        () -> {
          forEach(
              1,
              (record, revision) -> {
                if (which.test(record)) {
                  db.resolveIfConflicted(
                      StateRecord.idOf(record.number()), (winner, loser) -> winner);
                  db.update(
                      StateRecord.idOf(record.number()),
                      old ->
                          StateRecord.isRecord(old)
                              ? StateRecord.read(old).without(erased).toJson()
                              : old);
                }
              });
          return true;
        },
        false);
  }

  /**
   * Gives the log its messages' rights, and deletes the records whose messages have all been
   * dropped. The last record stays, emptied, for its number.
   *
   * @param oldest no period has an older message
   * @param periodsSince an older message may be in the plain database, which is never dropped
   */
  public void expire(long oldest, long periodsSince) {
    if (!isOwn()) {
      return;
    }
    db.copyRightsFrom(messages);
    if (oldest > expiredUpTo) {
      List<JsonNode> dropped = new ArrayList<>();
      AtomicLong lastNumber = new AtomicLong();
      long from =
          messages.queries().info().path("doc_count").asLong() > messages.designIds().size()
              ? periodsSince
              : Long.MIN_VALUE;
      forEach(
          1,
          (record, revision) -> {
            lastNumber.set(record.number());
            if (record.newest() < oldest && record.oldest() >= from) {
              dropped.add(
                  record.without(Set.copyOf(record.messages())).toJson().put("_rev", revision));
            }
          });
      dropped.forEach(
          record -> {
            if (record.path("_id").asLong() < lastNumber.get()) {
              db.delete(record);
            } else {
              db.write((ObjectNode) record);
            }
          });
      expiredUpTo = oldest;
    }
  }
}

package io.amqprelay.relay.configdb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.ForgottenKeys;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.history.History;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The config document, and the last good state of it. Thread-safe. */
public final class ConfigDocument {
  public static final String ID = "config";

  private static final Logger log = LoggerFactory.getLogger(ConfigDocument.class);

  private static final String KEEPS_RUNNING =
      "; the last good state keeps running, and amqp-relay config restore writes it back";

  private final Database db;
  private final Runnable changed;
  private final ConfigChanges changes;

  /** How many edits this process is saving, which are recorded with their authors. */
  private final AtomicInteger saving = new AtomicInteger();

  private final ErrorState unreachable;
  private final ErrorState mistaken = new ErrorState("config document");

  private volatile @Nullable LastGoodConfig lastGood;
  private volatile String lastSeen = "";
  private volatile boolean lastSeenIsGood;

  /** Whether a state was read that could not be saved as the last good one, and is not applied. */
  private volatile boolean behind;

  /** What is wrong in the document while there is no good state. */
  private volatile @Nullable String unusable;

  private volatile @Nullable ConfigException refusal;

  /** Set for good once the database is known to have several copies. */
  private volatile @Nullable ReplicatedConfig replicated;

  /** Runs {@code changed}, which must not block, after each new state. */
  public ConfigDocument(Database db, Runnable changed) {
    this.db = db;
    this.changed = changed;
    changes = new ConfigChanges(new History(db, log::warn));
    unreachable = new ErrorState("database " + db.name());
  }

  /** The config database, which holds the relay's other records too. */
  public Database db() {
    return db;
  }

  /** Null until the document has been read. */
  public @Nullable Config loaded() {
    LastGoodConfig good = lastGood;
    return good == null ? null : good.config();
  }

  public Config current() {
    Config config = loaded();
    if (config == null) {
      throw new ServerException(requireNonNullElse(outage(), "the config is not read yet"));
    }
    return config;
  }

  /** Why the last read failed; null if it did not. */
  public @Nullable String outage() {
    return unreachable.cause();
  }

  /** What is wrong in the document; null if nothing is. */
  public @Nullable String mistake() {
    return mistaken.cause();
  }

  /**
   * Reads the document, and creates it if it is missing.
   *
   * @throws ConfigException if it is invalid and there is no good state to go on with, or after
   *     {@link #refuse}
   */
  public Config refresh() {
    return refresh(outage() != null);
  }

  /** Like {@link #refresh}, but a replicated database needs a quorum even if nothing is new. */
  public Config refreshFromQuorum() {
    return refresh(true);
  }

  /** Ends this relay's use of the database: each later read or edit throws the reason. */
  public void refuse(ConfigException reason) {
    refusal = reason;
  }

  private void checkNotRefused() {
    ConfigException reason = refusal;
    if (reason != null) {
      throw reason;
    }
  }

  private Config refresh(boolean fromQuorum) {
    checkNotRefused();
    try {
      ReplicatedConfig copies = findReplicated();
      if (copies == null) {
        refreshSingle();
      } else if (fromQuorum || behind || !copies.isUnchanged()) {
        copies.refresh();
      }
    } catch (CouchException e) {
      unreachable.report(e);
      throw e;
    }
    unreachable.clear();
    String mistake = unusable;
    if (lastGood == null && mistake != null) {
      throw new ConfigException("document " + ID + " in the database " + db.name(), mistake);
    }
    return current();
  }

  private @Nullable ReplicatedConfig findReplicated() {
    if (replicated == null && hasSeveralCopies()) {
      synchronized (this) {
        if (replicated == null) {
          replicated = new ReplicatedConfig(db, this::fallback, this::apply);
        }
      }
    }
    return replicated;
  }

  private boolean hasSeveralCopies() {
    try {
      return db.isReplicated();
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      }
      db.create();
      return db.isReplicated();
    }
  }

  private void refreshSingle() {
    while (true) {
      String before = lastSeen;
      if (applyUnlessOvertaken(before, readOrCreate())) {
        return;
      }
    }
  }

  /**
   * Returns false if another thread has applied another revision since {@code before}: the document
   * may be the older of the two.
   */
  private synchronized boolean applyUnlessOvertaken(String before, ObjectNode document) {
    if (lastSeen.equals(before)) {
      apply(Revisions.of(document), document);
    }
    return lastSeen.equals(Revisions.of(document));
  }

  /** Whether the database has several copies. Calls no server. */
  public boolean isReplicated() {
    return replicated != null;
  }

  /** The revisions that were seen; none unless the database is replicated. Calls no server. */
  public Revisions revisions() {
    ReplicatedConfig copies = replicated;
    return copies == null ? Revisions.NONE : copies.seen();
  }

  /**
   * Whether a condition holds surely enough to unbind or delete for it. The document is read now,
   * from a quorum if it is replicated, and must be valid and have no conflict. That can take long,
   * so check afterwards whatever else the deletion depends on.
   */
  public boolean isCertain(Predicate<Config> condition) {
    refreshFromQuorum();
    Config certain = certain();
    return certain != null && condition.test(certain);
  }

  private synchronized @Nullable Config certain() {
    return !hasConflicts() && lastSeenIsGood ? current() : null;
  }

  private boolean hasConflicts() {
    return revisions().liveIds().size() > 1;
  }

  /** Writes the merge of conflicting revisions, and deletes the losers. Only the leader does. */
  public void resolveConflicts() {
    ReplicatedConfig copies = replicated;
    if (copies != null && hasConflicts()) {
      copies.resolveConflicts();
    }
  }

  /** Saves a change and applies it. If another write comes between, it is made again on that. */
  public void edit(Consumer<ConfigEdit> change) {
    save(old -> edited(old, change));
  }

  /** Like {@link #edit(Consumer)}, for a command, whose author the history names. */
  public void edit(String by, Consumer<ConfigEdit> change) {
    saveAndRecord(by, old -> edited(old, change));
  }

  private void saveAndRecord(String by, UnaryOperator<ObjectNode> change) {
    List<ObjectNode> beforeAndAfter = new ArrayList<>();
    saving.incrementAndGet();
    try {
      save(
          old -> {
            LastGoodConfig last = readLastGoodUnless(old);
            ObjectNode next = change.apply(old.deepCopy());
            beforeAndAfter.clear();
            beforeAndAfter.addAll(
                List.of(last == null ? Json.object() : last.document(), next.deepCopy()));
            return next;
          });
    } finally {
      saving.decrementAndGet();
    }
    if (!beforeAndAfter.isEmpty()) {
      changes.record(by, beforeAndAfter.get(0), beforeAndAfter.get(1));
    }
  }

  /** The last good state, which takes no request if this document is that. */
  private @Nullable LastGoodConfig readLastGoodUnless(ObjectNode document) {
    LastGoodConfig last = lastGood;
    return last != null && Revisions.of(document).equals(Revisions.of(last.document()))
        ? last
        : readLastGood();
  }

  /**
   * Saves what a command makes of the document, which may have a mistake until then. It creates a
   * missing database.
   *
   * @throws ConfigException if the result is no good state
   */
  public void replace(String by, UnaryOperator<ObjectNode> change) {
    findReplicated();
    saveAndRecord(
        by,
        old -> {
          ObjectNode next = change.apply(LastGoodConfig.content(old));
          old.propertyStream()
              .filter(entry -> entry.getKey().startsWith("_"))
              .forEach(entry -> next.set(entry.getKey(), entry.getValue()));
          return LastGoodConfig.accept(next, readLastGood(), db).document();
        });
  }

  private void save(UnaryOperator<ObjectNode> change) {
    checkNotRefused();
    ReplicatedConfig copies = replicated;
    if (copies != null) {
      copies.edit(change);
      return;
    }
    String before = lastSeen;
    LastGoodConfig good = lastGood;
    ObjectNode likely = good != null && lastSeenIsGood ? good.document() : null;
    ObjectNode saved = db.update(ID, likely, old -> change.apply(old.isEmpty() ? fallback() : old));
    synchronized (this) {
      // Another thread may have read a later revision while the answer was on its way.
      if (lastSeen.equals(before) || Revisions.ORDER.compare(Revisions.of(saved), lastSeen) > 0) {
        applySaved(saved);
      }
    }
  }

  private void applySaved(ObjectNode saved) {
    try {
      apply(Revisions.of(saved), saved);
    } catch (CouchException e) {
      throw new CouchException(
          202,
          "the write is not confirmed",
          e.getMessage() + "; the change is saved, and takes effect once CouchDB takes writes",
          e);
    }
  }

  private ObjectNode edited(ObjectNode old, Consumer<ConfigEdit> change) {
    try {
      LastGoodConfig last = readLastGoodUnless(old);
      // The edit would give a document that has lost its listen a new one, without the listeners.
      if (last != null) {
        ForgottenKeys.check(last.document(), old);
      }
      ConfigEdit edit = new ConfigEdit(old);
      change.accept(edit);
      return LastGoodConfig.accept(edit.document(), last, db).document();
    } catch (ConfigException e) {
      throw new ServerException("correct the config document first: " + e.getMessage(), e);
    }
  }

  private ObjectNode readOrCreate() {
    try {
      ObjectNode document = db.read(ID);
      if (document != null) {
        return document;
      }
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      }
      db.create();
    }
    return db.update(ID, old -> old.isEmpty() ? fallback() : old);
  }

  private @Nullable LastGoodConfig readLastGood() {
    return LastGoodConfig.in(LastGoodConfig.readRecord(db), lastGood);
  }

  /** What is written where there is no document. One that was deleted comes back as it was. */
  private ObjectNode fallback() {
    // In a database that was made again the revision may repeat, and the record must be saved.
    lastSeen = "";
    LastGoodConfig last = readLastGood();
    if (last != null) {
      log.warn(
          "config document: it was deleted, and is written again as it last was; to remove"
              + " listeners, use amqp-relay remove");
      return LastGoodConfig.content(last.document());
    }
    // The default's empty listen would remove the listeners that an earlier release declared.
    return LastGoodConfig.declared(db).isEmpty() ? ConfigEdit.defaultDocument() : Json.object();
  }

  private synchronized void apply(String revision, ObjectNode document) {
    if (revision.equals(lastSeen)) {
      return;
    }
    behind = true;
    lastSeenIsGood = false;
    while (behind) {
      try {
        judge(document);
        behind = false;
      } catch (CouchException e) {
        if (!e.isConflict()) {
          throw e;
        }
      }
    }
    lastSeen = revision;
  }

  /** Follows the document if it is good, and else the last good state that any relay has seen. */
  private void judge(ObjectNode document) {
    ObjectNode record = LastGoodConfig.readRecord(db);
    LastGoodConfig last = LastGoodConfig.in(record, lastGood);
    if (last != null && isOvertaken(document, last)) {
      follow(last, null);
      return;
    }
    LastGoodConfig next;
    try {
      next = LastGoodConfig.accept(document, last, db);
    } catch (ConfigException e) {
      if (last == null) {
        unusable = e.getMessage();
      } else {
        last.saveOver(record, db);
        follow(last, e.getMessage() + KEEPS_RUNNING);
      }
      return;
    }
    next.saveOver(record, db);
    // Only the relay whose save of the last good state has succeeded gets here with the earlier
    // one.
    if (last != null && saving.get() == 0) {
      changes.record(History.UNKNOWN, last.document(), document);
    }
    lastSeenIsGood = true;
    follow(next, null);
  }

  /** Revision numbers alone do not tell: they start again in a restored database. */
  private boolean isOvertaken(ObjectNode document, LastGoodConfig last) {
    String revision = Revisions.of(document);
    return Revisions.ORDER.compare(Revisions.of(last.document()), revision) > 0
        && db.readBranches(ID).stream().map(Revisions::of).noneMatch(revision::equals);
  }

  private void follow(LastGoodConfig state, @Nullable String mistake) {
    Config old = loaded();
    lastGood = state;
    report(old, state.config(), mistake);
    changed.run();
  }

  private void report(@Nullable Config old, Config config, @Nullable String mistake) {
    if (mistake != null) {
      mistaken.report(mistake);
    } else if (config.mistakes().isEmpty()) {
      mistaken.clear();
    } else {
      mistaken.report(String.join("; ", config.mistakes()));
    }
    for (String key : config.unknownKeys()) {
      if (old == null || !old.unknownKeys().contains(key)) {
        log.warn("config document: the key {} is unknown; it is kept, and has no effect", key);
      }
    }
  }
}

package io.amqprelay.relay.configdb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.Revisions;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.server.ServerException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The config document, and the last good state of it. Thread-safe. */
public final class ConfigDocument {
  public static final String ID = "config";

  private static final Logger log = LoggerFactory.getLogger(ConfigDocument.class);

  private final Database db;
  private final Runnable changed;
  private final ErrorState unreachable;
  private final ErrorState mistaken = new ErrorState("config document");

  private ObjectNode lastGood = ConfigEdit.defaultDocument();
  private volatile String lastSeen = "";
  private volatile @Nullable Config current;
  private volatile boolean lastSeenIsGood;

  /** Set for good once the database is known to have several copies. */
  private volatile @Nullable ReplicatedConfig replicated;

  /** Runs {@code changed}, which must not block, after each new state. */
  public ConfigDocument(Database db, Runnable changed) {
    this.db = db;
    this.changed = changed;
    unreachable = new ErrorState("database " + db.name());
  }

  /** The config database, which holds the relay's other records too. */
  public Database db() {
    return db;
  }

  /** Null until the document has been read. */
  public @Nullable Config loaded() {
    return current;
  }

  public Config current() {
    Config config = current;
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
   * @throws ConfigException if it is invalid and there is no good state to go on with
   */
  public Config refresh() {
    return refresh(outage() != null);
  }

  /** Like {@link #refresh}, but a replicated database needs a quorum even if nothing is new. */
  public Config refreshFromQuorum() {
    return refresh(true);
  }

  private Config refresh(boolean fromQuorum) {
    try {
      ReplicatedConfig copies = findReplicated();
      if (copies == null) {
        refreshSingle();
      } else if (fromQuorum || !copies.isUnchanged()) {
        copies.refresh();
      }
    } catch (CouchException e) {
      unreachable.report(e);
      throw e;
    }
    unreachable.clear();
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
    return !hasConflicts() && lastSeenIsGood && condition.test(current());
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
    ReplicatedConfig copies = replicated;
    if (copies != null) {
      copies.edit(old -> edited(old, change));
      return;
    }
    String before = lastSeen;
    ObjectNode saved =
        db.update(ID, lastGood(), old -> edited(old.isEmpty() ? fallback() : old, change));
    synchronized (this) {
      // Another thread may have read a later revision while the answer was on its way.
      if (lastSeen.equals(before) || Revisions.ORDER.compare(Revisions.of(saved), lastSeen) > 0) {
        apply(Revisions.of(saved), saved);
      }
    }
  }

  private ObjectNode edited(ObjectNode old, Consumer<ConfigEdit> change) {
    try {
      ConfigEdit edit = new ConfigEdit(old);
      change.accept(edit);
      readIfGood(edit.document());
      return edit.document();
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

  private synchronized ObjectNode lastGood() {
    return lastGood;
  }

  /** A document that is deleted under a running relay comes back as it was. */
  private ObjectNode fallback() {
    return lastGood().deepCopy().without("_rev");
  }

  private synchronized void apply(String revision, ObjectNode document) {
    if (revision.equals(lastSeen)) {
      return;
    }
    Config old = current;
    try {
      Config config = readIfGood(document);
      current = config;
      lastGood = document;
      lastSeenIsGood = true;
      report(old, config);
      changed.run();
    } catch (ConfigException e) {
      lastSeenIsGood = false;
      if (old == null) {
        throw new ConfigException(
            "document " + ID + " in the database " + db.name(), String.valueOf(e.getMessage()));
      }
      mistaken.report(e.getMessage() + "; the last good state keeps running");
    }
    lastSeen = revision;
  }

  /**
   * Invalid specs are tolerated at the start. An edit that adds one is refused: it may be a typo in
   * a running listener, which would otherwise stop.
   */
  private Config readIfGood(JsonNode document) {
    Config config = Config.read(document);
    Config old = current;
    if (old != null && config.mistakes().size() > old.mistakes().size()) {
      throw new ConfigException(String.join("; ", config.mistakes()));
    }
    return config;
  }

  private void report(@Nullable Config old, Config config) {
    if (config.mistakes().isEmpty()) {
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

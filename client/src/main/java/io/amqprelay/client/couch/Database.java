package io.amqprelay.client.couch;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.ektorp.CouchDbConnector;
import org.ektorp.CouchDbInstance;
import org.ektorp.Options;
import org.jspecify.annotations.Nullable;

/**
 * One database. Each method throws {@link CouchException}, also for a write that too few copies
 * took, which may take effect all the same.
 */
public final class Database {
  private final String name;
  private final CouchHttpClient http;
  private final CouchDbInstance server;
  private final CouchDbConnector connector;
  private final DatabaseQueries queries;
  private final BulkWrites bulkWrites;
  private final QuorumReads quorumReads;
  private final Function<String, Database> onQueryConnections;

  Database(
      String name,
      CouchHttpClient http,
      CouchDbInstance server,
      DatabaseQueries queries,
      Function<String, Database> onQueryConnections) {
    this.onQueryConnections = onQueryConnections;
    this.name = name;
    this.http = http;
    this.server = server;
    this.connector = server.createConnector(name, false);
    this.queries = queries;
    this.bulkWrites = new BulkWrites(http, connector.path());
    this.quorumReads = new QuorumReads(http, connector.path(), bulkWrites);
  }

  public String name() {
    return name;
  }

  /** Creates the database if it is missing. A database that exists needs no admin's rights. */
  public void create() {
    try {
      if (!bulkWrites.readShards()) {
        server.getConnection().put(connector.path()).releaseConnection();
      }
    } catch (CouchException e) {
      // Another relay was first, or a node is down and gets its copy later.
      if (e.status() != 412 && e.status() != 202) {
        throw new CouchException(
            e.status(), e.reason(), "cannot open or create " + name + ": " + e.getMessage(), e);
      }
    }
  }

  /** This database on the connections where no request disturbs a write or counts as an outage. */
  public Database onQueryConnections() {
    return onQueryConnections.apply(name);
  }

  /** The database whose name has this ending more, {@link #onQueryConnections} too. */
  public Database withSuffix(String suffix) {
    return onQueryConnections.apply(name + suffix);
  }

  /**
   * Creates a missing database with a single shard, and the members and admins of {@code
   * rightsFrom}.
   */
  public void createUnsharded(Database rightsFrom) {
    if (!bulkWrites.readShards()) {
      JsonNode rights = rightsFrom.rights();
      try {
        server.getConnection().put(connector.path() + "?q=1").releaseConnection();
      } catch (CouchException e) {
        // As in create.
        if (e.status() != 412 && e.status() != 202) {
          throw e;
        }
      }
      writeRights(rights);
    }
  }

  /** Gives this database the members and admins of {@code other}, unless it has them. */
  public void copyRightsFrom(Database other) {
    JsonNode wanted = other.rights();
    if (!wanted.equals(rights())) {
      writeRights(wanted);
    }
  }

  public boolean hasRightsOf(Database other) {
    return rights().equals(other.rights());
  }

  /**
   * The result of some work, or {@code none} if the work fails and this database is gone. CouchDB
   * answers 500 to requests that a deletion overtakes.
   */
  public <T> T unlessDeleted(Supplier<T> work, T none) {
    try {
      return work.get();
    } catch (CouchException e) {
      if ((e.isMissing() || e.status() == 500) && !exists()) {
        return none;
      }
      throw e;
    }
  }

  private JsonNode rights() {
    return http.get(connector.path() + "_security");
  }

  private void writeRights(JsonNode rights) {
    server
        .getConnection()
        .put(connector.path() + "_security", rights.toString())
        .releaseConnection();
  }

  public List<String> designIds() {
    return ids("_design_docs");
  }

  public List<String> firstIds(int limit) {
    return ids("_all_docs?limit=" + limit);
  }

  private List<String> ids(String query) {
    return http.get(connector.path() + query)
        .path("rows")
        .valueStream()
        .map(row -> row.path("id").asText())
        .toList();
  }

  public boolean exists() {
    return bulkWrites.readShards();
  }

  /** A document that exists, with the content of its attachments in it. */
  public ObjectNode readWithAttachments(String id) {
    Options options = new Options().param("attachments", "true");
    return http.call(() -> connector.get(ObjectNode.class, id, options));
  }

  /** Deletes the whole database. */
  public void drop() {
    server.getConnection().delete(connector.path()).releaseConnection();
  }

  /** Null if there is no such document; a missing database is an error. */
  public @Nullable ObjectNode read(String id) {
    try {
      return http.call(() -> connector.get(ObjectNode.class, id));
    } catch (CouchException e) {
      if (e.isMissing() && !e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  /**
   * Like {@link #read}, but a replicated database is read from a quorum, and a conflict is
   * resolved: what {@code merge} makes of the winner and each loser is written, and the losers are
   * deleted.
   */
  public @Nullable ObjectNode readResolved(String id, BinaryOperator<ObjectNode> merge) {
    while (true) {
      List<ObjectNode> live = readBranches(id);
      ObjectNode merged = live.stream().map(ObjectNode::deepCopy).reduce(merge).orElse(null);
      try {
        if (merged != null && !merged.equals(live.get(0))) {
          write(merged.put("_rev", Revisions.of(live.get(0))));
        }
        live.stream().skip(1).forEach(this::delete);
        return merged;
      } catch (CouchException e) {
        if (!e.isConflict()) {
          throw e;
        }
      }
    }
  }

  /** Resolves a conflict as {@link #readResolved} does, at one request's cost if there is none. */
  public void resolveIfConflicted(String id, BinaryOperator<ObjectNode> merge) {
    if (isReplicated() && quorumReads.hasConflicts(id)) {
      readResolved(id, merge);
    }
  }

  /** The winning revision and then its conflicts, from a quorum; empty if there is no document. */
  public List<ObjectNode> readBranches(String id) {
    return isReplicated()
        ? quorumReads.read(id, Revisions.NONE).live()
        : Stream.ofNullable(read(id)).toList();
  }

  /** Whether the database has several copies. Only the first call asks CouchDB. */
  public boolean isReplicated() {
    return bulkWrites.isReplicated();
  }

  /** Writes the document under its {@code _id} and {@code _rev}, and sets the new revision. */
  public void write(ObjectNode document) {
    http.call(
        () -> {
          connector.update(document);
          return document;
        });
  }

  /**
   * Changes a document, again if another write came between. The change gets the present one, or an
   * empty object, and returns the new one.
   */
  public ObjectNode update(String id, UnaryOperator<ObjectNode> change) {
    return update(id, null, change);
  }

  /**
   * Changes a document, and spares the first read if {@code likely} is the present document and
   * gets changed.
   */
  public ObjectNode update(
      String id, @Nullable ObjectNode likely, UnaryOperator<ObjectNode> change) {
    for (ObjectNode guess = likely; ; guess = null) {
      ObjectNode old = guess != null ? guess : requireNonNullElse(read(id), Json.object());
      ObjectNode changed = change.apply(old.deepCopy()).put("_id", id);
      if (old.has("_rev")) {
        changed.set("_rev", old.get("_rev"));
      }
      try {
        if (!changed.equals(old)) {
          write(changed);
          return changed;
        } else if (guess == null) {
          return changed;
        }
      } catch (CouchException e) {
        if (!e.isConflict()) {
          throw e;
        }
      }
    }
  }

  /** Deletes the revision that was read. */
  public void delete(JsonNode document) {
    http.call(
        () -> connector.delete(document.path("_id").asText(), document.path("_rev").asText()));
  }

  public BulkWrites bulkWrites() {
    return bulkWrites;
  }

  public QuorumReads quorumReads() {
    return quorumReads;
  }

  public DatabaseQueries queries() {
    return queries;
  }
}

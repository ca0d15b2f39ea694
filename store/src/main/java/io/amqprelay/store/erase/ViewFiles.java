package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The views of one database, the relay's and its users', Mango indexes included. */
final class ViewFiles {
  /**
   * The views of one design document, which share a file for each shard copy.
   *
   * @param signature names the file
   * @param mayHaveRows false if it has certainly never been built
   */
  private record Group(String name, List<String> views, String signature, boolean mayHaveRows) {}

  private static final int LOOKED_UP = 5_000;

  /** Further ones are found by the next round. */
  private static final int MOST_PURGED_ROWS = 200_000;

  private final Database db;
  private final AdminRequests couch;
  private final String path;
  private final List<ShardCopy> copies;
  private final List<Group> groups = new ArrayList<>();
  private final List<String> searchDesigns = new ArrayList<>();

  ViewFiles(Database db, AdminRequests couch, List<ShardCopy> copies) {
    this.db = db;
    this.couch = couch;
    this.copies = copies;
    path = "/" + escape(db.name());
    // _info describes only one copy of each shard.
    boolean replicated = ShardCopy.areReplicated(copies);
    for (JsonNode row : couch.get(path + "/_design_docs?include_docs=true").path("rows")) {
      JsonNode design = row.path("doc");
      String name = row.path("id").asText().substring("_design/".length());
      if (!design.path("indexes").isEmpty() || !design.path("nouveau").isEmpty()) {
        searchDesigns.add(db.name() + "/_design/" + name);
      }
      List<String> views =
          design
              .path("views")
              .propertyStream()
              .filter(view -> view.getValue().has("map"))
              .map(Map.Entry::getKey)
              .toList();
      if (!views.isEmpty()) {
        groups.add(group(name, views, replicated));
      }
    }
  }

  private Group group(String name, List<String> views, boolean replicated) {
    JsonNode info = info(name);
    boolean started =
        info.path("update_seq").asLong() > 0 || info.path("updater_running").asBoolean();
    return new Group(name, views, info.required("signature").asText(), replicated || started);
  }

  private JsonNode info(String design) {
    return ask(design, "/_info").path("view_index");
  }

  private JsonNode ask(String design, String request) {
    try {
      return couch.get(path + "/_design/" + escape(design) + request);
    } catch (CouchException e) {
      throw e.isMissingDatabase()
          ? e
          : new ServerException("_design/" + design + ": " + e.getMessage(), e);
    }
  }

  /** The design documents with a full-text index, whose files are not CouchDB's to compact. */
  List<String> searchDesigns() {
    return searchDesigns;
  }

  /** The local documents in which the views that may have rows note the last purge they applied. */
  List<String> checkpointIds() {
    return groups.stream()
        .filter(Group::mayHaveRows)
        .map(group -> PurgeCheckpoints.OF_VIEW + group.signature())
        .toList();
  }

  /** Has them brought up to date in the background. */
  void startUpdate() {
    for (Group group : groups) {
      if (group.mayHaveRows()) {
        ask(group.name(), "/_view/" + escape(group.views().get(0)) + "?limit=0&update=lazy");
      }
    }
  }

  /**
   * The ids of documents that views have rows of, and the database has no trace of. On a cluster it
   * reads one copy of each shard.
   *
   * @param update whether to bring the views up to date first
   */
  Set<String> purgedRows(boolean update) {
    Set<String> purged = new HashSet<>();
    Set<String> ids = new HashSet<>();
    Runnable lookUp =
        () -> {
          purged.addAll(db.bulkWrites().unknown(List.copyOf(ids)));
          ids.clear();
        };
    for (Group group : groups) {
      for (String view : group.mayHaveRows() ? group.views() : List.<String>of()) {
        db.queries()
            .rowsAt(
                path
                    + "/_design/"
                    + escape(group.name())
                    + "/_view/"
                    + escape(view)
                    + "?reduce=false&sorted=false&update="
                    + update,
                row -> {
                  if (ids.add(row.path("id").asText()) && ids.size() == LOOKED_UP) {
                    lookUp.run();
                  }
                  return purged.size() < MOST_PURGED_ROWS;
                });
      }
    }
    lookUp.run();
    return purged;
  }

  boolean areUpdating() {
    return hasTask("indexer");
  }

  /** Also deletes the files of views that have since been changed or removed. */
  void startCompaction() {
    copies.forEach(copy -> couch.post(copy.path() + "/_view_cleanup", Json.object()));
    groups.forEach(group -> couch.post(path + "/_compact/" + escape(group.name()), Json.object()));
  }

  boolean areCompacting() {
    return groups.stream().anyMatch(group -> info(group.name()).path("compact_running").asBoolean())
        || hasTask("view_compaction");
  }

  private boolean hasTask(String type) {
    return couch
        .get("/_active_tasks")
        .valueStream()
        .filter(task -> task.path("type").asText().equals(type))
        .map(task -> new ShardCopy(task.path("node").asText(), task.path("database").asText()))
        .anyMatch(copies::contains);
  }
}

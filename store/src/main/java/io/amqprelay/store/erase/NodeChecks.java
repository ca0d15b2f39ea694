package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import java.util.Map;

/** What must be true of every CouchDB node for an erasure to leave nothing behind. */
final class NodeChecks {
  /** The settings under which CouchDB keeps a file that it is done with. */
  private static final Map<String, String> KEEP_FILES =
      Map.of("enable_database_recovery", "true", "delete_after_rename", "false");

  private NodeChecks() {}

  /** Throws a {@link ServerException} that names the first obstacle. */
  static void require(AdminRequests couch) {
    try {
      JsonNode membership = couch.get("/_membership");
      for (JsonNode node : membership.required("cluster_nodes")) {
        if (membership.path("all_nodes").valueStream().noneMatch(node::equals)) {
          throw new ServerException(
              "the CouchDB node %s is down, and would keep its copies; erase needs every node"
                  .formatted(node.asText()));
        }
        requireDeletesFiles(node.asText(), couch);
      }
    } catch (CouchException e) {
      throw e.isDenied()
          ? new ServerException("erase needs a CouchDB server admin: " + e.getMessage(), e)
          : e;
    }
  }

  private static void requireDeletesFiles(String node, AdminRequests couch) {
    JsonNode settings = couch.get("/_node/" + escape(node) + "/_config/couchdb");
    KEEP_FILES.forEach(
        (key, value) -> {
          if (settings.path(key).asText().equals(value)) {
            throw new ServerException(
                "%s has [couchdb] %s = %s, so it would keep files with the messages; change that"
                    .formatted(node, key, value));
          }
        });
  }
}

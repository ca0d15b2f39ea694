package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The gateways' documents in the config database, which are grouped by how their ids start. */
final class GatewayDocuments {
  private GatewayDocuments() {}

  static List<JsonNode> withPrefix(Database db, String prefix) {
    Map<String, String> range =
        Map.of("include_docs", "true", "startkey", quote(prefix), "endkey", quote(prefix + "~"));
    List<JsonNode> documents = new ArrayList<>();
    db.queries().query("_all_docs", range, null, row -> documents.add(row.path("doc")));
    return documents.stream().filter(JsonNode::isObject).toList();
  }

  /**
   * Deletes every branch, since a conflict would take the winner's place, and says whether there
   * was one.
   *
   * @param before gets each branch first, and returns the fields that its deletion is to hold
   */
  static boolean delete(Database db, String id, UnaryOperator<ObjectNode> before) {
    boolean tried = false;
    for (var live = db.readBranches(id); !live.isEmpty(); live = db.readBranches(id)) {
      tried = true;
      try {
        for (ObjectNode branch : live) {
          ObjectNode deletion = before.apply(branch).put("_deleted", true);
          db.write(deletion.put("_id", id).put("_rev", Revisions.of(branch)));
        }
        return true;
      } catch (CouchException e) {
        if (!e.isConflict() && !e.isMissing()) {
          throw e;
        }
      }
    }
    // On a cluster, a write that is answered with a conflict may have taken effect.
    return tried && db.isReplicated();
  }

  private static String quote(String text) {
    return Json.object().textNode(text).toString();
  }
}

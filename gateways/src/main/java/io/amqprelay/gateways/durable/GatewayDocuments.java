package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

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

  /** Deletes whichever revision there is, after {@code before}, and says whether there was one. */
  static boolean delete(Database db, String id, Consumer<JsonNode> before) {
    for (JsonNode saved = db.read(id); saved != null; saved = db.read(id)) {
      before.accept(saved);
      try {
        db.delete(saved);
        return true;
      } catch (CouchException e) {
        if (!e.isConflict() && !e.isMissing()) {
          throw e;
        }
      }
    }
    return false;
  }

  private static String quote(String text) {
    return Json.object().textNode(text).toString();
  }
}

package io.amqprelay.client.couch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.ReadAhead;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.function.Predicate;
import org.ektorp.http.HttpResponse;

/**
 * Reads documents in order through {@code _bulk_get}, which is about five times as fast as {@code
 * _all_docs}. CouchDB holds all documents of a request at once, so the documents are asked for in
 * parts, and the next part is read while the caller takes the last. Used once, by one thread.
 */
final class BulkGet {
  private static final int PART = 125;

  private final DatabaseQueries queries;
  private final List<String> ids;
  private final Predicate<JsonNode> each;
  private int taken;
  private boolean stopped;

  /** {@code each} gets a document or a node that is no object, until it returns false. */
  BulkGet(DatabaseQueries queries, List<String> ids, Predicate<JsonNode> each) {
    this.queries = queries;
    this.ids = ids;
    this.each = each;
  }

  void run() {
    while (isUnfinished()) {
      readWhileUnambiguous();
      if (isUnfinished()) {
        // The next has conflicts or an error, and only _all_docs says which revision wins.
        List<String> part = partFrom(taken);
        queries.documentsWithIds(part, this::hand);
        taken += part.size();
      }
    }
  }

  private boolean isUnfinished() {
    return !stopped && taken < ids.size();
  }

  private void readWhileUnambiguous() {
    HttpResponse part = request(taken);
    for (int end = taken + PART; end < ids.size(); end += PART) {
      int from = end;
      ReadAhead<HttpResponse> next = new ReadAhead<>(() -> request(from));
      boolean whole = false;
      try {
        queries.read(part, this::take);
        whole = !stopped && taken == end;
      } finally {
        if (!whole) {
          next.discard(HttpResponse::abort);
        }
      }
      if (!whole) {
        return;
      }
      part = next.get();
    }
    queries.read(part, this::take);
  }

  private List<String> partFrom(int from) {
    return ids.subList(from, Math.min(ids.size(), from + PART));
  }

  private HttpResponse request(int from) {
    ObjectNode body = Json.object();
    ArrayNode wanted = body.putArray("docs");
    partFrom(from).forEach(id -> wanted.addObject().put("id", id));
    return queries.post("_bulk_get", body);
  }

  private boolean take(JsonNode row) {
    JsonNode document = row.at("/docs/0/ok");
    if (row.path("docs").size() != 1 || !document.path("_id").asText().equals(ids.get(taken))) {
      return false;
    }
    taken++;
    return hand(document.has("_deleted") ? NullNode.getInstance() : document);
  }

  private boolean hand(JsonNode document) {
    stopped = !each.test(document);
    return !stopped;
  }
}

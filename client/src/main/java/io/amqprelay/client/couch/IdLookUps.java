package io.amqprelay.client.couch;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The ways to ask a database which ids it has. {@link #existing} is exact; the others are six to
 * ten times as fast, and narrow down the ids that {@link #existing} is asked about. Each throws
 * {@link CouchException}.
 */
record IdLookUps(CouchHttpClient http, String path) {
  /** An answer of {@code _bulk_get}, without the documents. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Found(List<Result> results) {
    @JsonIgnoreProperties(ignoreUnknown = true)
    record Result(String id, List<Leaf> docs) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Leaf(@Nullable JsonNode error) {
      boolean isMissing() {
        return error != null && error.path("error").asText().equals("not_found");
      }
    }
  }

  /**
   * The ids whose documents exist and are not deleted. The request ends as soon as a quorum of the
   * copies agrees.
   */
  Set<String> existing(List<String> ids, Duration timeout) {
    if (ids.isEmpty()) {
      return Set.of();
    }
    ObjectNode body = Json.object();
    ids.forEach(body.putArray("keys")::add);
    return http.json(http.upload(path + "_all_docs", body, timeout))
        .path("rows")
        .valueStream()
        .filter(row -> row.path("value").has("rev") && !row.at("/value/deleted").asBoolean())
        .map(row -> row.path("id").asText())
        .collect(Collectors.toSet());
  }

  /**
   * The ids that the first copy to answer has, deleted or not. Asked for a later revision than any,
   * CouchDB names the revisions that it has as possible ancestors.
   */
  List<String> onOneCopy(List<String> ids, Duration timeout) {
    ObjectNode body = Json.object();
    ids.forEach(id -> body.putArray(id).add("999999999-0"));
    JsonNode answer = http.json(http.upload(path + "_revs_diff", body, timeout));
    return ids.stream()
        .filter(id -> !answer.has(id) || answer.path(id).has("possible_ancestors"))
        .toList();
  }

  /**
   * The ids that any living copy may have, deleted or not. CouchDB calls an id missing only once
   * each living copy has answered, so while a node may be silent, or fails, no id is ruled out.
   */
  List<String> onAnyCopy(List<String> ids, Duration timeout) {
    if (http.timedOutLately()) {
      return ids;
    }
    try {
      Set<String> missing = missing(leaves(ids, timeout));
      return ids.stream().filter(id -> !missing.contains(id)).toList();
    } catch (CouchException e) {
      if (e.status() == 412 || e.status() == 500) {
        return ids;
      }
      throw e;
    }
  }

  /** The ids that no living copy has, deleted or not. It throws where CouchDB cannot tell. */
  List<String> onNoCopy(List<String> ids, Duration timeout) {
    List<Found.Result> results = leaves(ids, timeout);
    Set<String> missing = missing(results);
    Set<String> held =
        results.stream()
            .filter(it -> it.docs.stream().anyMatch(leaf -> leaf.error == null))
            .map(Found.Result::id)
            .collect(Collectors.toSet());
    if (!ids.stream().allMatch(id -> missing.contains(id) || held.contains(id))) {
      String reason = "it could not look a document up";
      throw new CouchException(500, reason, http + " failed: " + reason, null);
    }
    return ids.stream().filter(missing::contains).toList();
  }

  private List<Found.Result> leaves(List<String> ids, Duration timeout) {
    ObjectNode body = Json.object();
    ArrayNode wanted = body.putArray("docs");
    ids.forEach(id -> wanted.addObject().put("id", id));
    var answer = http.upload(path + "_bulk_get", body, timeout).getEntity();
    return http.call(() -> Json.MAPPER.readValue(answer.getContent(), Found.class)).results;
  }

  private static Set<String> missing(List<Found.Result> results) {
    return results.stream()
        .filter(it -> it.docs.stream().allMatch(Found.Leaf::isMissing))
        .map(Found.Result::id)
        .collect(Collectors.toSet());
  }
}

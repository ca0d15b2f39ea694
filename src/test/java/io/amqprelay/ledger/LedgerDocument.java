package io.amqprelay.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.PlainCouchClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A document in the message database.
 *
 * @param intact whether it has the exact bytes, id, routing key and listener of message {@code n}
 */
record LedgerDocument(String feed, long seq, int n, boolean intact) {
  private static final int PAGE = 10_000;

  /** Reads the documents themselves, so that the counts do not rest on the relay's view. */
  static Map<String, List<LedgerDocument>> byFeed(PlainCouchClient couch, String db) {
    return byFeed(couch, db, id -> {});
  }

  /** The same, and reports the id of each document that has conflicting revisions. */
  static Map<String, List<LedgerDocument>> byFeed(
      PlainCouchClient couch, String db, Consumer<String> conflicted) {
    Map<String, List<LedgerDocument>> feeds = new HashMap<>();
    String query = db + "/_all_docs?include_docs=true&conflicts=true&limit=" + PAGE;
    JsonNode rows = couch.get(query).get("rows");
    while (!rows.isEmpty()) {
      rows.valueStream()
          .filter(row -> row.get("doc").has("_conflicts"))
          .forEach(row -> conflicted.accept(row.get("id").asText()));
      rows.valueStream()
          .filter(row -> !row.get("id").asText().startsWith("_design/"))
          .map(row -> from(row.get("doc")))
          .forEach(
              stored -> feeds.computeIfAbsent(stored.feed, f -> new ArrayList<>()).add(stored));
      String last = rows.get(rows.size() - 1).get("id").toString();
      rows = couch.get(query + "&skip=1&startkey=" + PlainCouchClient.escape(last)).get("rows");
    }
    return feeds;
  }

  static LedgerDocument from(JsonNode document) {
    String feed = document.path("feed").asText();
    LedgerMessage message = new LedgerMessage(feed, document.path("body").path("n").asInt(-1));
    boolean intact =
        message.isBodyOf(document)
            && Objects.equals(
                document.path("properties").path("message_id").textValue(), message.id())
            && feed.equals(document.path("routing_key").asText())
            && feed.equals(document.path("listener").asText());
    return new LedgerDocument(feed, document.path("seq").asLong(), message.n(), intact);
  }
}

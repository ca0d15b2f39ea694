package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.time.Duration;

/** What tests see of an index, and the documents that they give it. */
final class IndexProbe {
  private IndexProbe() {}

  static JsonNode status(Http http, String db) {
    return http.get("/status")
        .json()
        .get("indexes")
        .valueStream()
        .filter(index -> index.get("db").asText().equals(db))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  /** The indexer takes its time over fewer than 100 changes. */
  static void awaitReady(Http http, String db) {
    await("a ready index")
        .atMost(Duration.ofMinutes(3))
        .until(
            () -> status(http, db),
            it -> it.path("state").asText().equals("ready") && it.get("behind").asInt() < 100);
  }

  /** Waits until the saved index has taken in so many changes. */
  static void awaitSaved(Site site, String db, int entries) {
    await(entries + " changes in the index")
        .atMost(Duration.ofMinutes(3))
        .ignoreExceptions()
        .until(
            () -> site.couch().get(db + "-index/head").get("position").asText().split("-", 2)[0],
            it -> Integer.parseInt(it) >= entries);
  }

  /** Writes messages {@code from} up to {@code to} past the relay, in ten feeds under a word. */
  static void store(Site site, String db, String word, int from, int to) {
    var batch = JsonNodes.MAPPER.createObjectNode();
    for (int n = from; n < to; n++) {
      batch
          .withArrayProperty("docs")
          .add(
              json(
                  "{_id: '%1$s-%2$05d', v: 1, feed: '%1$s.%3$d', seq: %2$d, received: '1970-01-01T00:00:00Z',"
                      + " listener: 'l', exchange: 'e', routing_key: 'k', format: 'json',"
                      + " properties: {correlation_id: 'all'}, body: {n: %2$d}}",
                  word, n, n % 10));
    }
    site.couch().post(db + "/_bulk_docs", batch);
  }
}

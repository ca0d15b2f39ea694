package io.amqprelay.e2e.erase;

import static io.amqprelay.harness.JsonNodes.MAPPER;
import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** Messages with a marker in their ids, feed and bodies, written straight to CouchDB. */
final class MarkedDocuments {
  /** Short enough that a document's id holds all of it. */
  final String marker = "zz" + UUID.randomUUID().toString().substring(0, 8);

  final String feed = "user." + marker;

  private final Site site;

  MarkedDocuments(Site site) {
    this.site = site;
  }

  static ObjectNode message(String id, String feed) {
    return (ObjectNode)
        json(
            "{_id: '%1$s', v: 1, feed: '%2$s', seq: 1000, received: '1970-01-01T00:00:00.001Z',"
                + " routing_key: '%2$s', properties: {}, format: 'json', body: {who: '%2$s'}}",
            id, feed);
  }

  /** Writes that many marked messages, and as many others. */
  void write(String db, int count) {
    var request = MAPPER.createObjectNode();
    var documents = request.putArray("docs");
    IntStream.range(0, count)
        .forEach(
            n ->
                documents
                    .add(message(marker + n, feed))
                    .add(message(UUID.randomUUID().toString(), "user.other")));
    site.couch().post(db + "/_bulk_docs", request);
  }

  /** Writes a first revision, which conflicts with any other. The greater digit wins. */
  void writeBranch(String db, ObjectNode document, int digit) {
    var request = MAPPER.createObjectNode().put("new_edits", false);
    request.putArray("docs").add(document.put("_rev", "1-" + String.valueOf(digit).repeat(32)));
    site.couch().post(db + "/_bulk_docs", request);
  }

  /** Adds a view of the bodies, as a user might, and builds it. */
  void addView(String db, String name) {
    var map = "function (doc) { emit([doc.feed, \\'" + name + "\\'], doc.body); }";
    site.couch().put(db + "/_design/" + name, json("{views: {all: {map: '%s'}}}", map));
    viewRows(db, name);
  }

  int viewRows(String db, String name) {
    return site.couch().get(db + "/_design/" + name + "/_view/all").get("rows").size();
  }

  List<JsonNode> others(String db) {
    return site.couch().documents(db).stream()
        .filter(document -> !document.toString().contains(marker))
        .toList();
  }

  List<String> files() {
    return site.servers().couchFilesWith(marker);
  }

  /** CouchDB deletes a file that it has replaced a moment later. */
  void assertInNoFile() {
    assertThat(files()).allMatch(file -> file.contains("/.delete/"), "being deleted");
    await().untilAsserted(() -> assertThat(files()).isEmpty());
  }
}

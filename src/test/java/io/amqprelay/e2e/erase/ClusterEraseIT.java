package io.amqprelay.e2e.erase;

import static io.amqprelay.e2e.erase.MarkedDocuments.message;
import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.CouchCopies;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.IndexContents;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ClusterEraseIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private final MarkedDocuments marked = new MarkedDocuments(site);
  private final String db = site.messageDb();

  @Test
  void itRefusesWhileANodeIsDownAndThenErasesEveryCopy() {
    site.couch().createDb(db);
    marked.write(db, 120);
    marked.addView(db, "own");
    site.startRelay();
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> IndexContents.of(site, db).contains(marked.marker));
    var copies = new CouchCopies(cluster, db);

    try (var dead = cluster.kill(COUCHDB, 3)) {
      site.couch()
          .put(db + "/" + marked.marker + "late", message(marked.marker + "late", marked.feed));
      var refused = site.cli().run("erase", "--feed", marked.feed, "--yes");
      assertThat(refused.exit()).isEqualTo(1);
      assertThat(refused.err()).contains("couchdb3", "is down");
      assertThat(site.couch().count(db)).isEqualTo(241);
    }
    await().until(() -> cluster.couch(1).get("_membership").get("all_nodes").size() == 3);
    for (int node : Cluster.NODES) {
      assertThat(marked.files()).anyMatch(file -> file.contains("/couchdb" + node + "/"));
    }
    var others = marked.others(db);

    var erase = site.cli().start("erase", "--feed", marked.feed, "--yes", "--json-output");
    assertThat(erase.awaitExit(Duration.ofMinutes(5)).json().get("messages").asInt())
        .isEqualTo(121);

    marked.assertInNoFile();
    assertThat(IndexContents.of(site, db)).doesNotContain(marked.marker);
    assertThat(site.couch().documents(db)).hasSize(120).isEqualTo(others);
    assertThat(marked.viewRows(db, "own")).isEqualTo(120);

    // The copies still repair each other, which they cannot once a history lacks what one needs.
    var layout = site.couch().get("_node/_local/_dbs/" + db).get("shard_suffix");
    var suffix = new StringBuilder();
    layout.forEach(code -> suffix.append((char) code.asInt()));
    long before = copies.count(2);
    // The id hashes to this shard.
    cluster
        .couch(1)
        .put("_node/_local/shards%2F80000000-ffffffff%2F" + db + suffix + "/one-copy", json("{}"));
    await().atMost(Duration.ofMinutes(2)).until(() -> copies.count(2) == before + 1);
    marked.assertInNoFile();
  }
}

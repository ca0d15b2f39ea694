package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.e2e.web.LiveClient;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.CouchCopies;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two copies of one message that were both written, through different CouchDB nodes. */
@Tag("slow")
class TwinsIT {
  private static final int IDS = 600;
  private static final int ROUND = 10;

  /** These revisions win and lose against any that CouchDB computes. */
  private static final String WINS = "1-" + "f".repeat(32);

  private static final String LOSES = "1-" + "0".repeat(32);

  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private final String db = site.messageDb();

  @Test
  void twoRelaysOnDifferentNodesLeaveOneDocumentWhichAReaderSeesOnce() {
    var http = Http.start(site, cluster.through(site.cli(), 1));
    site.startRelay(cluster.through(site.cli(), 2));
    String posts = site.listen("posts");
    await().until(() -> site.amqp().consumers("amqp-relay." + posts) == 2);
    try (var live = new LiveClient(http, "/feeds/post/live", null)) {
      // Each round finds both relays idle, so that their writes race.
      for (int sent = 0; sent < IDS; sent += ROUND) {
        int first = sent;
        site.amqp().publish(posts, 2 * ROUND, n -> numbered(first + n / 2));
        site.awaitStored(sent + ROUND);
      }
      var stored = site.awaitFeed("post", IDS);
      await().until(() -> live.numbers().size() >= IDS);
      // The race may make no twin, so two are certain.
      addTwin(db, stored.get(0), WINS);
      addTwin(db, stored.get(1), LOSES);
      await()
          .until(
              () ->
                  site.rpc().statuses(2, Duration.ofSeconds(5)).stream()
                      .allMatch(it -> it.at("/listeners/0/backlog").asInt() == 0));
      await().during(Duration.ofSeconds(2)).until(() -> conflicted(db).isEmpty());

      site.amqp().publish(posts, numbered(IDS));
      await().until(() -> live.numbers().contains(IDS));
      assertThat(site.awaitFeed("post", IDS + 1)).hasSize(IDS + 1);
      assertThat(live.numbers().stream().sorted())
          .containsExactlyElementsOf(IntStream.rangeClosed(0, IDS).boxed().toList());
    }
    var deletions = (ObjectNode) json("{}");
    for (JsonNode document : site.awaitDocuments(db, IDS + 1)) {
      deletions
          .withArray("docs")
          .add(((ObjectNode) document).retain("_id", "_rev").put("_deleted", true));
    }
    site.couch().post(db + "/_bulk_docs", deletions);
    await().until(() -> site.couch().documents(db), List::isEmpty);
    assertThat(site.couch().get(db + "/_local/amqp-relay-twins").has("since")).isTrue();
  }

  @Test
  void aFollowerRepeatsNothingWhenEveryCopyThatItReadFromIsReplaced() {
    site.startRelay();
    String posts = site.listen("posts");
    site.amqp().publish(posts, 50, TwinsIT::numbered);
    site.awaitFeed("post", 50);
    try (var follow = site.cli().start("feed", "post", "--follow", "--limit", "1")) {
      await().until(() -> follow.out().lines().count() == 1);
      site.amqp().publish(posts, 50, n -> numbered(50 + n));
      await().until(() -> follow.out().lines().count() == 51);
      addTwin(db, site.awaitFeed("post", 100).get(70), WINS);
      await().until(() -> conflicted(db).isEmpty());
      for (int node : Cluster.NODES) {
        new CouchCopies(cluster, db).awaitEqualCounts();
        cluster.wipe(COUCHDB, node).close();
      }
      new CouchCopies(cluster, db).awaitEqualCounts();
      site.amqp().publish(posts, Message.of("post", "last"));
      await().atMost(Duration.ofMinutes(1)).until(() -> follow.out().contains("last"));
      assertThat(follow.out().lines()).hasSize(52);
    }
  }

  @Test
  void onlyWhatIsCertainlyTheSameMessageIsDeleted() {
    site.startRelay();
    String posts = site.listen("posts");
    String keyed = site.name("keyed");
    site.rpc().add(Site.spec(keyed).set("command", json("{dedupe: '${properties.message_id}'}")));
    site.amqp().publish(posts, 2, TwinsIT::numbered);
    site.amqp().publish(keyed, Message.of("keyed", "first").withId("one"));
    var stored = site.awaitFeed("post", 2);
    var first = site.awaitFeed("keyed", 1).get(0);
    String other = stored.get(0).get("_id").asText();
    String edited = stored.get(1).get("_id").asText();
    site.couch().edit(db, edited, document -> document.put("body", "edited"));

    addTwin(db, stored.get(0).<ObjectNode>deepCopy().put("body", "another"), LOSES);
    addTwin(db, stored.get(1), WINS);
    addTwin(db, first.<ObjectNode>deepCopy().put("body", "a retry"), LOSES);

    await()
        .during(Duration.ofSeconds(2))
        .untilAsserted(
            () ->
                assertThat(conflicted(db)).map(it -> it.get("id").asText()).containsExactly(other));
    assertThat(site.couch().get(db + "/" + edited).get("body").asText()).isEqualTo("edited");
    assertThat(site.awaitFeed("keyed", 1).get(0).get("body").asText()).isEqualTo("first");
  }

  @Test
  void aValidatorThatForbidsDeletesIsReportedOnceAndStopsNothing() {
    var relay = site.startRelay();
    String posts = site.listen("posts");
    site.amqp().publish(posts, 2, TwinsIT::numbered);
    var stored = site.awaitFeed("post", 2);
    String validator =
        "function (doc) { if (doc._deleted) throw {forbidden: 'no deletes'};"
            + " if (doc.feed === 'bad') throw {forbidden: 'bad'}; }";
    site.couch()
        .put(
            db + "/_design/rules", ((ObjectNode) json("{}")).put("validate_doc_update", validator));
    site.amqp().publish(posts, Message.of("bad", "{}").withId("bad"));
    String rejected = db + "-rejected";
    List<JsonNode> refused = site.awaitDocuments(rejected, 1);
    assertThat(refused).hasSize(1);

    stored.forEach(document -> addTwin(db, document, LOSES));
    await().until(() -> relay.log().contains("no deletes"));
    addTwin(
        rejected,
        site.couch().get(rejected + "/" + refused.get(0).get("_id").asText() + "?attachments=true"),
        WINS);
    await().until(() -> conflicted(rejected).isEmpty());

    site.amqp().publish(posts, numbered(2));
    site.awaitFeed("post", 3);
    assertThat(conflicted(db)).hasSize(2);
    assertThat(relay.log()).containsOnlyOnce("no deletes");
  }

  private static Message numbered(int n) {
    return Message.of("post", "{\"n\":" + n + "}").withId("post " + n);
  }

  /** Writes what a second relay would have, as replication between the copies does. */
  private void addTwin(String into, JsonNode document, String rev) {
    ObjectNode twin = document.deepCopy();
    twin.put("_rev", rev).put("seq", document.get("seq").asLong() + 1);
    site.couch().post(into + "/_bulk_docs", json("{new_edits: false, docs: [%s]}", twin));
  }

  private List<JsonNode> conflicted(String in) {
    return site.couch()
        .get(in + "/_all_docs?include_docs=true&conflicts=true")
        .get("rows")
        .valueStream()
        .filter(row -> row.get("doc").has("_conflicts"))
        .toList();
  }
}

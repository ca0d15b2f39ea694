package io.amqprelay.e2e.reading;

import static io.amqprelay.e2e.reading.IndexProbe.awaitSaved;
import static io.amqprelay.e2e.reading.IndexProbe.store;
import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.IndexContents;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How an index comes and goes. One relay serves all tests, each with a database of its own. */
class IndexIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static Http http;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
  }

  private static String filled(String word, int messages) {
    var db = site.name(word);
    site.couch().createDb(db);
    store(site, db, "old", 0, messages);
    return db;
  }

  private static void allow(String db) {
    site.editConfig(config -> config.withArrayProperty("allowed-dbs").add(db));
    await().until(() -> !IndexProbe.status(http, db).isMissingNode());
  }

  private static List<String> lastTwo(String db) {
    return texts(http.get("/messages?match=*.3&limit=2&db=" + db).json().get("messages"), "/_id");
  }

  private static int count(String db, String feed) {
    return http.get("/feeds/" + feed + "/count?db=" + db).json().get("count").asInt();
  }

  @Test
  void aDatabaseThatWasThereIsIndexedInTheBackgroundAndAgainOnceItsIndexIsDeleted() {
    var db = filled("earlier", 1_100);
    allow(db);
    awaitSaved(site, db, 1_100);

    // This database has no feed view, so only the index can answer.
    assertThat(count(db, "old.3")).isEqualTo(110);
    assertThat(texts(http.get("/feeds/old.3?limit=1&db=" + db).json().get("messages"), "/_id"))
        .containsExactly("old-01093");
    await()
        .untilAsserted(
            () ->
                assertThat(http.get("/metrics").text())
                    .contains(
                        "amqp_relay_index_state{db=\"%s\",state=\"ready\"} 1.0".formatted(db),
                        "amqp_relay_index_behind_changes{db=\"%s\"} 0.0".formatted(db)));

    site.couch().delete(db + "-index");
    assertThat(lastTwo(db)).containsExactly("old-01093", "old-01083");
    awaitSaved(site, db, 1_100);
    assertThat(count(db, "old.3")).isEqualTo(110);
  }

  @Test
  void aReplicatedConflictMovesAnIndexedMessageOnlyWhileItWins() {
    var db = filled("replica", 1_100);
    allow(db);
    awaitSaved(site, db, 1_100);

    // Of two first revisions, the greater hash wins.
    var winner = "1-" + "f".repeat(32);
    replicate(db, "old-01093", winner);
    replicate(db, "old-01083", "1-" + "0".repeat(32));
    replicate(db, "arrived", "3-" + "a".repeat(32));
    assertBeforeAndAfterIndexing(
        db,
        1_100,
        () -> {
          assertThat(lastTwo(db)).containsExactly("old-01083", "old-01073");
          assertThat(texts(http.get("/feeds/moved?db=" + db).json().get("messages"), "/_id"))
              .containsExactly("old-01093", "arrived");
          assertThat(List.of(count(db, "old.3"), count(db, "moved"))).containsExactly(109, 2);
        });

    site.couch().delete(db + "/old-01093?rev=" + winner);
    assertBeforeAndAfterIndexing(
        db,
        2_100,
        () -> {
          assertThat(lastTwo(db)).containsExactly("old-01093", "old-01083");
          assertThat(List.of(count(db, "old.3"), count(db, "moved"))).containsExactly(110, 1);
        });
  }

  /** Writes a revision in the feed "moved" as CouchDB's replicator would. */
  private static void replicate(String db, String id, String revision) {
    var document = site.couch().get(db + "/old-00005").<ObjectNode>deepCopy();
    document.put("_id", id).put("_rev", revision).put("feed", "moved");
    site.couch().post(db + "/_bulk_docs", json("{new_edits: false, docs: [%s]}", document));
  }

  /** Fills a block in between, with messages that no check selects. */
  private static void assertBeforeAndAfterIndexing(String db, int sealed, Runnable check) {
    check.run();
    store(site, db, "more.words", sealed, sealed + 1_000);
    awaitSaved(site, db, sealed + 1_000);
    check.run();
  }

  @Test
  void aDatabaseOfTheIndexsNameThatHoldsAnythingElseIsLeftAlone() {
    var db = filled("taken", 20);
    var taken = filled("taken-index", 5);
    allow(db);

    assertThat(IndexProbe.status(http, db).get("error").asText()).contains(taken, "left alone");
    assertThat(site.cli().run("status").ok().out()).containsPattern(db + " +failed .*left alone");
    assertThat(lastTwo(db)).containsExactly("old-00013", "old-00003");
    assertThat(site.couch().get(taken).get("doc_count").asInt()).isEqualTo(5);
  }

  @Test
  void anOutdatedIndexIsNotDeletedOnceSomeoneHasStoredInIt() {
    var db = filled("shared", 20);
    allow(db);
    IndexProbe.awaitReady(http, db);
    store(site, db + "-index", "precious", 0, 1);

    purge(db, "old-00013");

    await().until(() -> IndexProbe.status(http, db).path("error").asText().contains("left alone"));
    assertThat(site.couch().exists(db + "-index/precious-00000")).isTrue();
    assertThat(lastTwo(db)).containsExactly("old-00003");
  }

  private static void purge(String db, String id) {
    var revision = site.couch().get(db + "/" + id).get("_rev").asText();
    site.couch().post(db + "/_purge", json("{'%s': ['%s']}", id, revision));
  }

  @Test
  @Tag("slow")
  void aLostBlockAPurgeAndAReplacedDatabaseGiveNoWrongAnswerAndAreIndexedAgain() {
    var db = filled("damaged", 1_100);
    allow(db);
    awaitSaved(site, db, 1_100);

    var block = IndexContents.revisions(site, db).get(0);
    var source = site.couch().get(db + "-index/head").get("source");
    site.couch().delete(block);
    assertThat(lastTwo(db)).containsExactly("old-01093", "old-01083");
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> !site.couch().get(db + "-index/head").get("source").equals(source));
    awaitSaved(site, db, 1_100);
    assertThat(lastTwo(db)).containsExactly("old-01093", "old-01083");

    purge(db, "old-01093");
    assertThat(lastTwo(db)).containsExactly("old-01083", "old-01073");

    assertThat(count(db, "old.3")).isEqualTo(109);

    site.couch().delete(db);
    site.couch().createDb(db);
    store(site, db, "new", 0, 1_200);
    assertThat(lastTwo(db)).containsExactly("new-01193", "new-01183");
    await().ignoreExceptions().until(() -> count(db, "new.3") == 120);
    assertThat(count(db, "old.3")).isZero();
  }

  @Test
  @Tag("slow")
  void aTrickleOfMessagesAddsNoDocumentToTheIndex() {
    var db = filled("trickle", 1);
    allow(db);
    IndexProbe.awaitReady(http, db);
    long documents = site.couch().count(db + "-index");

    for (int n = 1; n < 3; n++) {
      store(site, db, "old", n, n + 1);
      int held = n + 1;
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> IndexContents.of(site, db).contains("old-0000" + (held - 1)));
    }

    assertThat(site.couch().count(db + "-index")).isEqualTo(documents);
  }

  @Test
  @Tag("slow")
  void aSearchGoesThroughAllHistory() {
    var db = filled("long", 10_050);
    store(site, db, "rare", 0, 1);
    allow(db);
    awaitSaved(site, db, 9_000);

    var path = "/messages?match=*.0&correlation_id=all&filter=n%3C1&db=" + db;
    var rest = http.get(path).json();
    assertThat(texts(rest.get("messages"), "/_id")).containsExactly("rare-00000", "old-00000");

    var named = http.get("/messages?feed=rare.0&correlation_id=all&db=" + db).json();
    assertThat(texts(named.get("messages"), "/_id")).containsExactly("rare-00000");
    assertThat(named.get("next").isNull()).isTrue();
  }

  @Test
  void theFeedViewIsKeptWarmUntilItIsToBeLazy() {
    var db = site.messageDb();
    var posts = site.listen("posts");
    site.amqp().publish(posts, "warm", "hello");
    await()
        .until(
            () ->
                site.couch()
                        .get(db + "/_design/feeds/_view/by_feed?update=false&reduce=false")
                        .get("rows")
                        .size()
                    == 1);

    // As the release wrote it.
    site.couch().edit(db, "_design/feeds", design -> design.remove("autoupdate"));
    site.editConfig(config -> config.put("feed-view", "Lazy"));

    await()
        .until(() -> !site.couch().get(db + "/_design/feeds").path("autoupdate").asBoolean(true));
    assertThat(
            site.couch()
                .get(db + "/_design/feeds/_view/by_feed?update=false&reduce=false")
                .get("rows"))
        .as("what was built stays")
        .hasSize(1);
  }
}

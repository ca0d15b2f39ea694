package io.amqprelay.e2e.erase;

import static io.amqprelay.e2e.erase.MarkedDocuments.message;
import static io.amqprelay.harness.JsonNodes.MAPPER;
import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.IndexContents;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.ErasureRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** It has servers of its own, since it searches all of CouchDB's files and changes a setting. */
class EraseIT {
  @AutoClose static final ServerPair servers = ServerPair.start();

  @RegisterExtension final Fixture site = new Fixture(servers);
  private final MarkedDocuments marked = new MarkedDocuments(site);
  private final String db = site.messageDb();
  private final String rejected = db + "-rejected";

  @Test
  void theMarkerIsInNoFileAfterwardsAndOtherMessagesAreIntact() {
    site.startRelay();
    storeThroughTheRelay();
    // A period that expired long ago, whose messages no read returns.
    var period = db + "-19700101t000000z-1d";
    site.couch().createDb(period);
    marked.write(period, 3);
    addConflictsAndATombstone();
    addUsersViews();
    site.couch().put(db + "/_purged_infos_limit", json("1234"));
    var others = marked.others(db);
    var othersInPeriod = marked.others(period);
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(marked.files())
                    .anyMatch(file -> file.matches(".*/" + db + "\\.\\d+\\.couch"))
                    .anyMatch(file -> file.matches(".*/" + db + "\\.\\d+_design/.*"))
                    .anyMatch(file -> file.contains(rejected))
                    .anyMatch(file -> file.contains(period)));

    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> IndexContents.of(site, db).contains(marked.marker));
    var index = IndexContents.revisions(site, db);
    var source = site.couch().get(db + "-index/head").get("source");
    var sequence = site.couch().get(db).get("update_seq").asText().split("-", 2)[0];
    var preview = site.cli().run("erase", "--feed", marked.feed).ok();
    assertThat(preview.out()).contains("would erase 127 messages", marked.marker, period);
    assertThat(preview.err()).contains("1 deleted documents");
    assertThat(site.couch().get(db).get("update_seq").asText()).startsWith(sequence + "-");

    var erased =
        site.cli().run("erase", "--feed", marked.feed, "--tombstones", "--yes", "--json-output");
    assertThat(erased.json().get("messages").asInt()).isEqualTo(127);
    assertThat(erased.out() + erased.err()).doesNotContain(marked.marker);

    marked.assertInNoFile();
    assertThat(site.couch().get(db + "-index/head").get("source"))
        .as("the index is not built again")
        .isEqualTo(source);
    assertThat(IndexContents.of(site, db)).isNotEmpty().doesNotContain(marked.marker);
    assertThat(index)
        .as("earlier revisions")
        .filteredOn(site.couch()::exists)
        .isSubsetOf(IndexContents.revisions(site, db));
    assertThat(site.couch().documents(db)).hasSize(1081).isEqualTo(others);
    assertThat(site.couch().documents(period)).hasSize(3).isEqualTo(othersInPeriod);
    assertThat(site.couch().documents(rejected)).hasSize(1);
    assertThat(site.couch().get(db + "/_purged_infos_limit").asInt()).isEqualTo(1234);
    assertThat(marked.viewRows(db, "own")).isEqualTo(1081);
    assertThat(marked.viewRows(db, "unbuilt")).isEqualTo(1081);

    assertThat(site.cli().run("feeds", "--json-output").json().get("feeds"))
        .contains(json("{feed: 'user.bob', count: 1080}"));
    marked.assertInNoFile();
  }

  @Test
  @Tag("slow")
  void itReachesEachPeriodAndItsIndexWhileTheLeaderRuns() {
    site.startRelay();
    site.editConfig(
        config -> config.set("retention", json("{'%s': {keep: '30d', period: '1d'}}", db)));
    var lines = new StringBuilder();
    for (int days : List.of(2, 4)) {
      var time = Instant.now().minus(Duration.ofDays(days));
      for (var it : List.of(message(marked.marker + days, marked.feed), message("m" + days, "b"))) {
        lines.append(it.put("seq", time.toEpochMilli() * 1000).put("received", time.toString()));
        lines.append('\n');
      }
    }
    site.cli().runWithInput(lines.toString().getBytes(UTF_8), "import", "-").ok();
    var periods =
        JsonNodes.texts(site.couch().get(db + "-periods/periods").get("databases"), "")
            .subList(0, 2);
    var others = periods.stream().map(marked::others).toList();
    for (var period : periods) {
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> IndexContents.of(site, period).contains(marked.marker));
    }

    var erased = site.cli().run("erase", "--feed", marked.feed, "--yes", "--json-output");

    assertThat(erased.json().get("messages").asInt()).isEqualTo(2);
    marked.assertInNoFile();
    assertThat(periods).noneMatch(period -> IndexContents.of(site, period).contains(marked.marker));
    assertThat(periods)
        .map(site.couch()::documents)
        .isEqualTo(others)
        .allMatch(it -> it.size() == 1);
    assertThat(
            JsonNodes.texts(site.cli().run("find", "--json-output").json().get("messages"), "/_id"))
        .containsExactly("m2", "m4");
  }

  @Test
  @Tag("slow")
  void aMessageThatChangesJustBeforeItsPurgeIsErasedToo() {
    site.couch().createDb(db);
    marked.write(db, 1);
    var changed = new AtomicBoolean();
    try (var proxy = CouchProxy.to("127.0.0.1", servers.couchPort());
        var watch =
            proxy.script(
                request -> {
                  if (request.path().endsWith("/_purge") && !changed.getAndSet(true)) {
                    site.couch().edit(db, marked.marker + 0, it -> it.put("seen", true));
                  }
                  return false;
                },
                Answer.error(500, "unused", "no request matches"))) {
      erase(proxy.port(), marked.feed);
    }

    assertThat(changed).isTrue();
    marked.assertInNoFile();
    assertThat(site.couch().count(db)).isEqualTo(1);
  }

  /**
   * 121 stored messages are marked, one of them an attachment, and so are a rejected and a
   * discarded one.
   */
  private void storeThroughTheRelay() {
    var posts = site.name("posts");
    var spec = Site.spec(posts);
    spec.putObject("command").put("feed", "user.${body.who}").put("where", "body.n >= 0");
    site.rpc().add(spec);
    site.amqp()
        .publish(
            posts, 1200, n -> post(n % 10 == 0 ? marked.marker : "bob", String.valueOf(n), ""));
    site.amqp().publish(posts, post(marked.marker, "1200", "x".repeat(5 << 20)));
    for (var who : List.of(marked.marker, "bob")) {
      site.amqp().publish(posts, post(who, "\"text\"", ""));
    }
    site.amqp().publish(posts, post(marked.marker, "\"discarded\"", ""));
    site.awaitStored(1201);
    await().until(() -> site.couch().count(rejected) == 3);
    JsonNode discarded =
        site.couch().documents(rejected).stream()
            .filter(it -> it.at("/properties/message_id").asText().contains("discarded"))
            .findAny()
            .orElseThrow();
    delete(rejected, discarded);
    site.couch().feed(db, marked.feed, 1);
  }

  private static Message post(String who, String n, String padding) {
    var body = "{\"who\": \"%s\", \"n\": %s, \"padding\": \"%s\"}".formatted(who, n, padding);
    return Message.of("post", body).withId(who + n);
  }

  private void addConflictsAndATombstone() {
    marked.writeBranch(db, message(marked.marker + "twin", marked.feed), 1);
    marked.writeBranch(db, message(marked.marker + "twin", "user.other"), 0);
    marked.writeBranch(db, message("shared", marked.feed), 0);
    marked.writeBranch(db, message("shared", "user.other"), 1);
    var deleted = marked.marker + "deleted";
    site.couch().put(db + "/" + deleted, json("{_deleted: true}"));
  }

  private void delete(String from, JsonNode document) {
    site.couch()
        .delete(
            from + "/" + document.get("_id").asText() + "?rev=" + document.get("_rev").asText());
  }

  /** Each kind of design document can hold messages, or keep their ids in the purge history. */
  private void addUsersViews() {
    marked.addView(db, "own");
    marked.addView(db, "removed");
    delete(db, site.couch().get(db + "/_design/removed"));
    site.couch().post(db + "/_index", json("{index: {fields: ['feed']}}"));
    site.couch().post(db + "/_find", json("{selector: {feed: 'none'}}"));
    site.couch().put(db + "/_design/rules", json("{validate_doc_update: 'function () {}'}"));
    site.couch()
        .put(
            db + "/_design/unbuilt",
            json("{autoupdate: false, views: {all: {map: 'function (doc) { emit(doc.feed); }'}}}"));
  }

  @Test
  void whatWasDeletedOrEditedEarlierIsErasedByItsEarlierRevisionsAndItsCopies() {
    var period = db + "-19700101t000000z-1d";
    List.of(db, period).forEach(site.couch()::createDb);
    var repeat = marked.marker + "repeat";
    site.couch().put(db + "/" + repeat, message(repeat, marked.feed));
    site.couch().put(period + "/" + repeat, json("{_deleted: true}"));
    var attached = message(marked.marker + "attached", "user.other").put("format", "attachment");
    attached
        .withObject("/_attachments/body")
        .put(
            "data",
            attached.get("body").toString().replace("user.other", marked.feed).getBytes(UTF_8));
    attached.remove("body");
    for (var document :
        List.of(
            message(marked.marker + "deleted", marked.feed),
            attached,
            message("other", "user.other"))) {
      var path = period + "/" + document.get("_id").asText();
      site.couch().put(path, document);
      delete(period, site.couch().get(path));
    }
    var edited = db + "-19700102t000000z-1d";
    site.couch().createDb(edited);
    site.couch().put(edited + "/edited", message("edited", marked.feed));
    site.couch().edit(edited, "edited", it -> it.setAll(message("edited", "user.other")));

    var erased = site.cli().run("erase", "--value", marked.feed, "--yes", "--json-output").ok();

    assertThat(erased.json().get("databases"))
        .map(
            it -> it.get("messages") + " " + it.get("tombstones") + " " + it.get("tombstones-left"))
        .containsExactly("1 0 0", "0 3 0", "0 0 0");
    marked.assertInNoFile();
    assertThat(site.couch().get(period).get("doc_del_count").asInt()).isEqualTo(1);
    assertThat(site.couch().count(edited)).isEqualTo(1);
  }

  /** The layout names the one node twice, which is all that makes a database replicated here. */
  @Test
  void aReplicatedDatabasesViewsArePurgedAgainThoughTheCheckFindsNothing() {
    site.couch().createDb(db);
    marked.write(db, 1);
    marked.addView(db, "own");
    var layout = site.couch().get("_node/_local/_dbs/" + db);
    layout.get("by_range").forEach(nodes -> ((ArrayNode) nodes).add(nodes.get(0)));
    var purges = new AtomicInteger();
    try (var proxy = CouchProxy.to("127.0.0.1", servers.couchPort());
        var twice =
            proxy.script(
                request -> {
                  if (request.path().endsWith("/_purge")
                      && request.body().contains(marked.marker)) {
                    purges.incrementAndGet();
                  }
                  return request.path().endsWith("/_dbs/" + db);
                },
                new Answer.Instead(200, "application/json", layout.toString()))) {
      erase(proxy.port(), marked.feed);
    }

    assertThat(purges).hasValue(2);
    marked.assertInNoFile();
    assertThat(marked.viewRows(db, "own")).isEqualTo(1);
  }

  @Test
  void whatIsUncertainIsRefusedOrReported() {
    site.couch().createDb(db);
    marked.write(db, 2);
    assertThat(site.cli().run("erase", "--yes").exit()).isEqualTo(2);
    assertThat(site.cli().run("erase", "--yes", "--feed", marked.feed, "--filter", "").exit())
        .isEqualTo(2);
    assertThat(site.cli().run("erase", "--yes", "--feed", "").err()).contains("empty value");
    assertThat(site.cli().run("erase", "--yes", "--feed", marked.feed, "--db", "typo").exit())
        .isEqualTo(1);
    assertThat(site.cli().run("erase", "--yes", "--filter", "who!=\"nobody\"").err())
        .contains("has quotes", "nothing was erased");
    assertThat(site.cli().run("erase", "--feed", "user.*").err())
        .contains("amqp-relay erase --match 'user.*'");
    var unjudged = site.cli().run("erase", "--yes", "--where", "body.who > 1");
    assertThat(unjudged.exit()).isEqualTo(1);
    assertThat(unjudged.err()).contains("4 messages could not be judged");

    var setting = "_node/_local/_config/couchdb/enable_database_recovery";
    site.couch().put(setting, MAPPER.valueToTree("true"));
    try {
      assertThat(site.cli().run("erase", "--yes", "--feed", marked.feed).err())
          .contains("enable_database_recovery");
    } finally {
      site.couch().delete(setting);
    }
    assertThat(site.couch().count(db)).isEqualTo(4);
  }

  @Test
  void anUndeliveredEventBelongsToTheMessageDatabaseAlone() {
    var other = site.name("other");
    site.editConfig(config -> config.putArray("allowed-dbs").add(other));
    List.of(db, other, rejected).forEach(site.couch()::createDb);
    var event = message("undelivered-1", "sold").put("db", "").put("reason", "not delivered");
    event.set("_attachments", json("{body: {data: 'e30='}}"));
    site.couch().put(rejected + "/undelivered-1", event.without(List.of("feed", "format", "body")));

    site.cli().run("erase", "--yes", "--feed", "sold", "--db", other).ok();

    assertThat(site.couch().count(rejected)).isEqualTo(1);
    assertThat(site.cli().run("erase", "--feed", "sold").ok().out()).contains("would erase 1 m");
  }

  /** CouchDB is cut off before each request that changes anything, in turn. */
  @Test
  @Tag("slow")
  void aSecondRunFinishesOneThatStoppedAtAnyStep() {
    site.couch().createDb(db);
    site.couch().put(db + "/_design/rules", json("{validate_doc_update: 'function () {}'}"));
    marked.addView(db, "own");
    int allowed = 0;
    try (var proxy = CouchProxy.to("127.0.0.1", servers.couchPort())) {
      for (boolean stopped = true; stopped; allowed++) {
        var round = new MarkedDocuments(site);
        round.write(db, 2);
        round.viewRows(db, "own");
        assertThat(round.files()).isNotEmpty();
        var left = new AtomicInteger(allowed);
        try (var cut =
            proxy.script(
                request -> left.addAndGet(request.method().equals("GET") ? 0 : -1) < 0,
                Answer.error(503, "down", "cut off"))) {
          erase(proxy.port(), round.feed);
          stopped = false;
        } catch (ServerException e) {
          assertThat(e).hasMessageContaining("run it again");
          erase(servers.couchPort(), round.feed);
        }
        round.assertInNoFile();
        assertThat(site.couch().count(db)).isEqualTo(2L * (allowed + 1));
        assertThat(site.couch().get(db + "/_purged_infos_limit").asInt()).isEqualTo(1000);
        assertThat(site.couch().exists(db + "/_local/amqp-relay-erase")).isFalse();
      }
    }
    assertThat(allowed).isGreaterThan(15);
  }

  /** CouchDB's own compaction does the same when it starts between a purge and a view's update. */
  @Test
  void rowsThatAViewHasKeptThroughAPurgeAreFoundAndRemoved() {
    site.couch().createDb(db);
    marked.write(db, 20);
    marked.addView(db, "own");
    var purge = JsonNodes.MAPPER.createObjectNode();
    site.couch().documents(db).stream()
        .filter(it -> it.get("feed").asText().equals(marked.feed))
        .forEach(it -> purge.putArray(it.get("_id").asText()).add(it.get("_rev")));
    site.couch().post(db + "/_purge", purge);
    site.couch().post(db + "/_compact/own", json("{}"));
    await()
        .pollDelay(Duration.ofMillis(500))
        .until(
            () ->
                !site.couch()
                    .get(db + "/_design/own/_info")
                    .at("/view_index/compact_running")
                    .asBoolean());
    assertThat(marked.viewRows(db, "own")).as("CouchDB's fault").isEqualTo(40);

    site.cli().run("erase", "--feed", marked.feed, "--yes").ok();

    assertThat(marked.viewRows(db, "own")).isEqualTo(20);
    marked.assertInNoFile();
  }

  private void erase(int port, String feed) {
    var couch = Endpoint.parse(servers.couchUrl(port), "test", "http", 5984, 6984);
    var installation = Installation.of(couch, new TlsTrust(null), site.configDb(), unused -> null);
    try (var client = installation.couch()) {
      var config = installation.config();
      var selection = Selection.ofFeed(feed);
      installation
          .messages(config)
          .any(db)
          .erase(
              new ErasureRequest(
                  selection,
                  false,
                  false,
                  installation.rejected(config).selectedFor(db, selection),
                  read -> {},
                  step -> {}));
    }
  }
}

package io.amqprelay.e2e.deadletters;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.e2e.transfer.Queues;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Result;
import io.amqprelay.harness.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What can be done about dead letters, in a message database that is append-only. */
class DeadLettersIT {
  @RegisterExtension static final Fixture site = new Fixture();

  private static Operators operators;
  private static Http bob;

  @BeforeAll
  static void startRelay() {
    site.couch().createDb(site.messageDb());
    site.couch()
        .put(
            site.messageDb() + "/_design/append-only",
            json(
                "{validate_doc_update: 'function (doc, old) { if (doc._id[0] != \"_\" && (old || doc._deleted)) throw({forbidden: \"append-only\"}); }'}"));
    operators = Operators.start(site);
    bob = operators.bob();
  }

  @Test
  void aRouteSendsAnEditedCopyOnceAndTheStoredOneStays() {
    String queue = operators.failIn("route-edit", "{\"total\": \"x\"}");
    String path = "/dead-letters/" + operators.newestId(queue) + "/retry";

    assertThat(bob.post(path, "{\"body\": \"{oops\"}").error())
        .startsWith("400 body: the message is JSON");
    bob.post(path, "{\"body\": {\"total\": 5}, \"headers\": {\"mended\": true}}").json();

    assertThat(bob.post(path, "").error()).startsWith("409").contains("is retried");
    assertThat(bob.post("/dead-letters/none/retry", "").status()).isEqualTo(404);
    List<GetResponse> copies = Queues.takeAll(site, queue);
    assertThat(bodies(copies)).containsExactly("{\"total\":5}");
    assertThat(copies.get(0).getProps().getHeaders()).containsEntry("mended", true);
    JsonNode stored = operators.list(queue).get(0);
    assertThat(stored.at("/body/total").asText()).isEqualTo("x");
    assertThat(stored.at("/state_change/by").asText()).isEqualTo("bob");
    assertThat(stored.at("/state_change/edit").toString()).contains("mended", "total");
    assertThat(operators.history()).anyMatch(it -> it.startsWith("bob edit 1: "));
  }

  @Test
  void theCommandEditsByAFileAndByAnEditor(@TempDir Path folder) throws IOException {
    String queue = operators.failIn("cli-edit", "{\"total\": 1.50}", "{\"total\": 2.50}");
    List<String> ids = JsonNodes.texts(operators.list(queue), "/_id");
    Path file = Files.writeString(folder.resolve("body.json"), "{\"total\": 9}");

    site.cli()
        .run("dead", "--edit", ids.get(1), "--body", file.toString(), "--header=by=file")
        .ok();
    site.cli()
        .withEnv("VISUAL", "perl -pi -e 's/2.50/3.50/'")
        .run("dead", "--edit", ids.get(0))
        .ok();

    List<GetResponse> copies = Queues.takeAll(site, queue);
    assertThat(bodies(copies)).containsExactly("{\"total\": 9}", "{\"total\": 3.50}");
    assertThat(copies.get(0).getProps().getHeaders().get("by")).hasToString("file");
  }

  @Test
  void oneThatFailsAgainAndAgainIsANewOpenOneEachTime() {
    String queue = operators.failIn("again", "same");
    for (int attempt = 2; attempt <= 3; attempt++) {
      bob.post("/dead-letters/retry?origin=" + queue, "").json();
      operators.reject(queue, 1);
      operators.awaitOpen(queue, 1);
    }

    List<JsonNode> all = operators.list(queue);
    assertThat(JsonNodes.texts(all, "/state")).containsExactly("open", "retried", "retried");
    assertThat(JsonNodes.texts(all, "/failure/attempt")).containsExactly("3", "2", "1");
    assertThat(JsonNodes.texts(all, "/feed")).containsOnly("dead." + queue);
    assertThat(all.get(0).at("/failure/earlier"))
        .containsExactly(all.get(2).get("_id"), all.get(1).get("_id"));
    JsonNode reopened = bob.post("/dead-letters/reopen?state=retried&origin=" + queue, "").json();
    assertThat(reopened.get("reopened").asInt()).isZero();
    assertThat(reopened.at("/warnings/0").asText()).contains("a later attempt");
  }

  @Test
  void oneThatNoQueueTakesStaysOpen() {
    String queue = operators.failIn("refused", "a", "b");
    site.amqp().onChannel(it -> it.queueDelete(queue));
    String full =
        Queues.declare(site, "full", Map.of("x-max-length", 1, "x-overflow", "reject-publish"));

    JsonNode gone = bob.post("/dead-letters/retry?origin=" + queue, "").json();
    assertThat(gone.at("/skipped-messages/0/reason").asText()).endsWith("does not exist");
    assertThat(operators.counts(queue)).isEqualTo("2 open, 0 retried, 0 dismissed");

    String toFull = "/dead-letters/retry?origin=" + queue + "&to_queue=" + full;
    assertThat(bob.post(toFull, "").error()).contains("full");
    assertThat(operators.counts(queue)).isEqualTo("1 open, 1 retried, 0 dismissed");
    assertThat(bodies(Queues.takeAll(site, full))).containsExactly("a");
    bob.post(toFull, "").json();
    assertThat(bodies(Queues.takeAll(site, full))).containsExactly("b");
  }

  @Test
  void oneWithoutAFailuresHeadersHasAnUnknownOriginAndNeedsAQueue() {
    site.amqp().publish(operators.errors(), "stray", "what");
    operators.awaitOpen("unknown", 1);
    String queue = Queues.declare(site, "stray", Map.of());

    assertThat(bob.post("/dead-letters/retry?origin=unknown", "").json().get("skipped").asInt())
        .isOne();
    bob.post("/dead-letters/retry?origin=unknown&to_queue=" + queue, "").json();

    assertThat(bodies(Queues.takeAll(site, queue))).containsExactly("what");
  }

  @Test
  void aFrameworksErrorQueueIsReadAsItIs() {
    String queue = Queues.declare(site, "mt", Map.of());
    String errors = Queues.declare(site, "mt_error", Map.of());
    var failed =
        Amqp.PERSISTENT
            .builder()
            .headers(Map.of("MT-Reason", "fault", "MT-Fault-Message", "boom"))
            .build();
    site.amqp().publish("", new Amqp.Message(errors, failed, "job".getBytes(UTF_8)));

    site.cli().run("add", errors, "--queue", errors, "--dead-letters").ok();
    operators.awaitOpen(queue, 1);
    JsonNode dry =
        site.cli().run("dead", "--origin", queue, "--retry", "--dry-run", "--json-output").json();
    bob.post("/dead-letters/retry?reason=BOOM", "").json();

    assertThat(dry.get("to")).isEqualTo(json("[{queue: '%s', count: 1}]", queue));
    assertThat(bodies(Queues.takeAll(site, queue))).containsExactly("job");
  }

  @Test
  void aCallThatRunsOutOfTimeIsContinuedByTheNext() {
    String queue = operators.failIn("slow", "a", "b", "c");
    String path = "/dead-letters/retry?origin=" + queue;

    JsonNode first = bob.post(path + "&rate=0.8&seconds=1", "").json();
    assertThat(bob.post(path + "&to_queue=other&resume=" + first.get("next").asText(), "").error())
        .startsWith("400 resume: is of a retry to another place");
    JsonNode rest = bob.post(path + "&resume=" + first.get("next").asText(), "").json();

    assertThat(first.get("sent").asInt()).isOne();
    assertThat(rest.get("next").isNull()).isTrue();
    assertThat(bodies(Queues.takeAll(site, queue))).containsExactly("a", "b", "c");
  }

  @Test
  void aDismissedOneIsNotRetriedUntilItIsReopened() {
    String queue = operators.failIn("dismiss", "a");
    bob.post(
            "/dead-letters/dismiss", json("{origin: '%s', note: 'a test order'}", queue).toString())
        .json();

    assertThat(operators.list(queue).get(0).at("/state_change/note").asText())
        .isEqualTo("a test order");
    assertThat(bob.post("/dead-letters/retry?origin=" + queue, "").json().get("sent").asInt())
        .isZero();
    assertThat(bob.post("/dead-letters/reopen?origin=" + queue, "").json().get("reopened").asInt())
        .isOne();
    assertThat(bob.post("/dead-letters/retry?origin=" + queue, "").json().get("sent").asInt())
        .isOne();
    assertThat(operators.history().subList(0, 4))
        .extracting(it -> it.replaceFirst(":.*", ""))
        .containsExactly("bob retry 1", "bob reopen 1", "bob retry 0", "bob dismiss 1");
  }

  @Test
  void actingOnEverythingNeedsASelection() {
    for (String path : List.of("retry", "dismiss", "reopen", "dismiss?origin=", "retry?since=")) {
      assertThat(bob.post("/dead-letters/" + path, "").status()).as(path).isEqualTo(400);
    }
    assertThat(bob.post("/messages/republish?to_origin=true", "").status()).isEqualTo(400);
    Result refused = site.cli().run("dead", "--dismiss");
    assertThat(refused.exit()).isEqualTo(2);
    assertThat(refused.err()).contains("say which dead letters");
  }

  @Test
  void onlyTheRightRetrySendsAndItChangesNothingElse() {
    Http reader = bob.withKey("key-c");
    for (String path :
        List.of(
            "/dead-letters/retry",
            "/dead-letters/x/retry",
            "/dead-letters/dismiss",
            "/dead-letters/reopen",
            "/messages/republish")) {
      assertThat(reader.post(path, "").status()).as(path).isEqualTo(403);
    }
    assertThat(bob.post("/rpc", "{}").status()).isEqualTo(403);
    assertThat(bob.post("/publish/x", "{}").status()).isEqualTo(403);
    assertThat(bob.post("/rejected/retry", "").status()).isEqualTo(403);

    String command =
        json("{jsonrpc: '2.0', id: 1, method: 'remove', params: {id: '%s'}}", operators.errors())
            .toString();
    String queue = operators.failIn("command", command);
    bob.post(
            "/messages/republish?feed=dead." + queue + "&to_exchange=" + site.commandExchange(), "")
        .json();
    await().until(() -> site.logs().contains("a republished message is no command"));
    assertThat(site.rpc().list().toString()).contains(operators.errors());
    assertThat(
            bob.post("/dead-letters/retry?origin=" + queue + "&to_queue=amqp-relay:lead:x", "")
                .json()
                .at("/skipped-messages/0/reason")
                .asText())
        .contains("the relay's own");
  }

  @Test
  void theAccessLogNamesWhoReads() {
    bob.withKey("key-c").get("/dead-letters?origin=sought").json();
    bob.get("/dead-letters/groups").json();

    assertThat(site.logs())
        .contains(
            "key 3 reads /dead-letters {\"origin\":[\"sought\"]}", "bob reads /dead-letters/groups")
        .doesNotContain("key-b", "key-c");
  }

  @Test
  void anExportCarriesTheStatesToAnotherDatabase() {
    String queue = operators.failIn("moved", "a", "b", "c");
    bob.post("/dead-letters/dismiss?message_id=moved0&note=why", "").json();
    bob.post("/dead-letters/retry?message_id=moved1", "").json();
    String export = site.cli().run("export", "--feed", "dead." + queue).ok().out();

    try (Site other = new Site(site.servers())) {
      other.cli().runWithInput(export.getBytes(UTF_8), "import", "-").ok();
      JsonNode moved = other.cli().run("dead", "--list", "--json-output").json().get("messages");

      assertThat(JsonNodes.texts(moved, "/state")).containsExactly("open", "retried", "dismissed");
      assertThat(moved.at("/2/state_change"))
          .isEqualTo(operators.list(queue).get(2).get("state_change"));
      assertThat(JsonNodes.texts(other.couch().documents(other.configDb()), "/action"))
          .contains("import");
    }
  }

  private static List<String> bodies(List<GetResponse> copies) {
    return copies.stream().map(it -> new String(it.getBody(), UTF_8)).toList();
  }

  @Test
  void aRetriedOneIsReopenedOnlyByName() {
    String queue = operators.failIn("reopen", "a");
    bob.post("/dead-letters/retry?origin=" + queue, "").json();
    assertThat(bob.post("/dead-letters/reopen?origin=" + queue, "").json().get("reopened").asInt())
        .isZero();
    assertThat(
            bob.post("/dead-letters/reopen?state=retried&origin=" + queue, "")
                .json()
                .get("reopened")
                .asInt())
        .isOne();
  }

  @Test
  void aMistypedQueueLeavesNothingInDoubt() {
    String queue = operators.failIn("mistyped", "a", "b");
    assertThat(bob.post("/dead-letters/retry?to_queue=none&origin=" + queue, "").error())
        .contains("none");
    JsonNode again = bob.post("/dead-letters/retry?origin=" + queue, "").json();
    assertThat(again.get("sent").asInt()).isEqualTo(2);
    assertThat(again.get("may-have-repeated").asInt()).isZero();
  }

  @Test
  void aNumberAsAReasonSelectsNoGroupThatOnlyHadNumbers() {
    var failed =
        Amqp.PERSISTENT
            .builder()
            .headers(
                Map.of(
                    "NServiceBus.FailedQ",
                    "numbers",
                    "NServiceBus.ExceptionInfo.Message",
                    "order 17 failed"))
            .build();
    site.amqp().publish(operators.errors(), new Amqp.Message("k", failed, "a".getBytes(UTF_8)));
    operators.awaitOpen("numbers", 1);
    assertThat(bob.post("/dead-letters/dismiss?reason=404", "").json().get("dismissed").asInt())
        .isZero();
  }
}

package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import io.amqprelay.harness.proxy.Fault;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RejectedIT extends BehindProxies {
  /** The spacing and the last zero would not survive being parsed and written again. */
  private static final Message BAD =
      new Message(
          "post",
          Amqp.PERSISTENT.builder().messageId("a+b/c d").headers(Map.of("lang", "fr")).build(),
          "{ \"bad\" :\t\"poisoné\", \"price\": 1.10 }\r\n".getBytes(UTF_8));

  @Test
  void aMessageThatValidationRefusesIsSetAsideWholeAndItsNeighboursAreStored() {
    startRelay();
    var posts = listen("posts");
    forbidBadPosts(site.messageDb());
    sendBadAmongOthers(posts);

    var rejected = onlyRejected();
    assertThat(rejected.get("reason").asText()).contains("no bad posts");
    assertThat(rejected.get("routing_key").asText()).isEqualTo("post");
    assertThat(rejected.get("properties"))
        .isEqualTo(json("{message_id: 'a+b/c d', delivery_mode: 2, headers: {lang: 'fr'}}"));
    assertThat(posts.status().get("rejected").asInt()).isEqualTo(1);
    assertThat(site.cli().run("rejected").ok().out()).contains(posts.id, "no bad posts");
    assertThat(
            JsonNodes.texts(
                site.cli().run("rejected", "--json-output").json().get("rejected"), "/_id"))
        .containsExactly(rejected.get("_id").asText());
  }

  @ParameterizedTest
  @CsvSource({"400, bad_request", "413, document_too_large", "500, badarith"})
  void aMessageThatFailsItsWholeBatchIsFoundAndSetAside(int status, String error) {
    startRelay();
    var posts = listen("posts");
    try (var writes = couchdb.script(this::writesBad, Answer.error(status, error, "not that"))) {
      sendBadAmongOthers(posts);
    }
    assertThat(onlyRejected().get("reason").asText()).contains(error);
  }

  @Test
  void a500ThatDoesNotRecurSetsNothingAside() {
    startRelay();
    var posts = listen("posts");
    var first = new AtomicBoolean(true);
    try (var writes =
        couchdb.script(
            request -> writesBad(request) && first.getAndSet(false),
            Answer.error(500, "unknown_error", "timeout"))) {
      posts.sendAlso(BAD);
      posts.send(1);
      posts.awaitAll();
      assertThat(writes.hits()).isEqualTo(1);
    }
    assertThat(posts.documents()).hasSize(2);
    assertThat(site.couch().count(rejectedDb())).isZero();
  }

  @Test
  void aBatchTooLargeForAGatewayIsSplitAndSetsNothingAside() {
    startRelay();
    var posts = listen("posts");
    try (var writes =
        couchdb.script(
            request -> request.body().length() > 10_000,
            new Answer.Instead(413, "text/html", "<h1>Request Entity Too Large</h1>"))) {
      try (Fault held = couchTcpProxy.stall()) {
        posts.send(500);
        await().until(() -> posts.status().get("backlog").asInt() == 500);
      }
      posts.awaitOnceInOrder();
      assertThat(writes.hits()).isPositive();
    }
    assertThat(site.couch().count(rejectedDb())).isZero();
  }

  @Test
  void aRefusedMessageStaysQueuedUntilItIsSetAside() {
    var relay = startRelay();
    var posts = listen("posts");
    forbidBadPosts(site.messageDb());
    try (var down = couchdb.script(r -> r.path().startsWith("/" + rejectedDb()), UNAVAILABLE)) {
      posts.sendAlso(BAD);
      Logs.awaitRetries(down::hits);
      relay.kill();
    }
    posts.awaitQueued(1);
    startRelay();
    posts.awaitIdle();
    onlyRejected();
  }

  @Test
  @Tag("slow")
  void aMessageThatCannotBeSetAsideStaysQueuedAndKeepsNoOtherFromIt() {
    startRelay();
    var large = listen("large");
    var posts = listen("posts");
    forbidBadPosts(site.messageDb());
    try (var gateway =
        couchdb.script(
            request -> request.body().length() > 100_000,
            new Answer.Instead(413, "text/html", "<h1>Request Entity Too Large</h1>"))) {
      large.sendAlso(Message.of("post", "x".repeat(9 << 20)));
      awaitProblem(rejectedDb());

      posts.sendAlso(BAD);
      await().until(() -> posts.status().get("rejected").asInt() == 1);
      onlyRejected();
      assertThat(large.status().get("backlog").asInt()).isEqualTo(1);
    }
    large.awaitIdle();
    assertThat(site.couch().count(rejectedDb())).isEqualTo(2);
  }

  @Test
  void retryStoresAMessageOnceTheCauseIsFixedAndRemovesItOnlyThen() {
    startRelay();
    var posts = listen("posts");
    forbidBadPosts(site.messageDb());
    sendBadAmongOthers(posts);

    var stillRefused = cli().run("rejected", "--retry");
    assertThat(stillRefused.exit()).isEqualTo(1);
    assertThat(stillRefused.out() + stillRefused.err()).contains("no bad posts");
    onlyRejected();

    site.couch()
        .edit(site.messageDb(), "_design/rules", rules -> rules.remove("validate_doc_update"));
    try (var writes = answerWrites(new Answer.ReplyLost())) {
      assertThat(cli().run("rejected", "--retry").exit()).isEqualTo(1);
    }
    onlyRejected();

    cli().run("rejected", "--retry").ok();
    assertThat(site.couch().count(rejectedDb())).isZero();
    assertThat(posts.documents()).hasSize(41);
    var restored = posts.documents().get(20);
    assertThat(restored.get("body")).isEqualTo(json("{bad: 'poisoné', price: 1.1}"));
    assertThat(restored.at("/properties/headers/lang").asText()).isEqualTo("fr");
    assertThat(restored.get("feed").asText()).isEqualTo("post");
  }

  /** CouchDB is held back meanwhile, so that the bad message shares a batch. */
  private void sendBadAmongOthers(Posts posts) {
    try (Fault held = couchTcpProxy.stall()) {
      posts.send(20);
      posts.sendAlso(BAD);
      posts.send(20);
    }
    posts.awaitOnceInOrder();
    assertThat(posts.documents()).hasSize(40);
  }

  private boolean writesBad(CouchProxy.Request request) {
    return request.writesTo(site.messageDb()) && request.body().contains("poison");
  }

  /** The one message that is set aside, which must have the bad one's exact bytes. */
  private JsonNode onlyRejected() {
    var rejected = site.couch().documents(rejectedDb());
    assertThat(rejected).hasSize(1);
    var id = PlainCouchClient.escape(rejected.get(0).get("_id").asText());
    assertThat(site.couch().bytes(rejectedDb() + "/" + id + "/body")).isEqualTo(BAD.body());
    return rejected.get(0);
  }
}

package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class CouchOutageIT extends BehindProxies {
  @Test
  void anOutageIsNamedOnceAndEndsWithEveryMessageStoredOnceInOrder() {
    var relay = startRelay();
    var posts = listen("posts");
    posts.send(500);
    try (Fault down = couchTcpProxy.refuse()) {
      posts.send(1_500);
      awaitProblem("CouchDB");
      await().until(() -> posts.status().get("state").asText(), "waiting"::equals);
      Logs.awaitMatch(relay, "WARN.*CouchDB");
      Logs.assertQuietWhileRetrying(relay, couchTcpProxy::accepted);
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();
    awaitNoProblem();
  }

  static Stream<Arguments> answersThatConfirmNothing() {
    return Stream.of(
        argumentSet("500", Answer.error(500, "unknown_error", "function_clause"), "500"),
        argumentSet(
            "a full disk",
            new Answer.Instead(
                500,
                "application/json",
                "[{\"id\":\"a\",\"error\":\"error\",\"reason\":\"internal_server_error\"}]"),
            "disk is full"),
        argumentSet(
            "a disk monitor's limit",
            new Answer.RowErrors("insufficient_storage", "database_dir is too full", id -> true),
            "disk is full"),
        argumentSet("429", Answer.error(429, "too_many_requests", "slow down"), "429"),
        argumentSet("400 to all", Answer.error(400, "bad_request", "no such route"), "400"),
        argumentSet("502 from a gateway", new Answer.Instead(502, "text/html", "<h1>"), "502"),
        argumentSet("200 from a gateway", new Answer.Instead(200, "text/html", "<h1>"), "CouchDB"),
        argumentSet("201, no rows", new Answer.Instead(201, "application/json", "[]"), "CouchDB"),
        argumentSet("202, quorum missed", new Answer.WithStatus(202), "202"),
        argumentSet("stored, but the reply is lost", new Answer.ReplyLost(), "CouchDB"));
  }

  @ParameterizedTest
  @MethodSource("answersThatConfirmNothing")
  void anUnconfirmedWriteIsRetriedAndNeverAcked(Answer answer, String cause) {
    var relay = startRelay();
    var posts = listen("posts");
    try (var writes = answerWrites(answer)) {
      posts.send(20);
      awaitProblem(cause);
      Logs.assertQuietWhileRetrying(relay, writes::hits);
      assertThat(relay.log()).contains(cause);
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();

    try (var writes = answerWrites(answer)) {
      posts.send(20);
      Logs.awaitRetries(writes::hits);
      relay.kill();
    }
    posts.awaitQueued(20);
    assertThat(site.couch().count(rejectedDb())).isZero();
  }

  @Test
  void retriesBackOff() {
    startRelay();
    var posts = listen("posts");
    try (var writes = answerWrites(UNAVAILABLE)) {
      posts.send(1);
      awaitProblem("503");
      await().during(Duration.ofSeconds(5)).until(writes::hits, hits -> hits < 25);
    }
  }

  @ParameterizedTest
  @CsvSource({"401, unauthorized", "403, forbidden"})
  void aRefusedRequestIsRetriedSlowlyAndNeverBlamedOnTheMessage(int status, String error) {
    var relay = startRelay();
    var posts = listen("posts");
    try (var writes = answerWrites(Answer.error(status, error, "You may not access this db."))) {
      posts.send(1);
      awaitProblem("You may not access this db");
      await().during(Duration.ofSeconds(5)).until(writes::hits, hits -> hits <= 2);
      assertThat(relay.log()).contains("You may not access this db");
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();
    assertThat(site.couch().count(rejectedDb())).isZero();
  }

  @Test
  void aSlowCouchDbGetsEveryMessageOnceInOrder() {
    startRelay();
    var posts = listen("posts");
    try (var writes = answerWrites(new Answer.Late(Duration.ofSeconds(2)))) {
      posts.send(300);
      posts.awaitOnceInOrder();
      assertThat(writes.hits()).isPositive();
    }
  }

  @Test
  void aSilentCouchDbIsNamedAndWaitedFor() {
    startRelay();
    var posts = listen("posts");
    try (Fault silent = couchTcpProxy.stall()) {
      posts.send(200);
      await()
          .atMost(Duration.ofSeconds(90))
          .until(this::problems, said -> said.contains("CouchDB"));
      assertThat(posts.status().get("backlog").asInt()).isEqualTo(200);
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();
  }

  @Test
  void connectionsThatStaySilentForEverAreGivenUp() {
    startRelay();
    var posts = listen("posts");
    posts.send(200);
    posts.awaitAll();
    assertThat(couchTcpProxy.blackHole()).isPositive();
    posts.send(200);
    posts.awaitOnceInOrder();
  }

  @Test
  void aDeletedMessageDatabaseIsMadeAgainWithItsView() {
    startRelay();
    var posts = listen("posts");
    posts.send(3);
    posts.awaitAll();
    site.couch().delete(site.messageDb());
    posts.send(3);
    assertThat(JsonNodes.texts(site.awaitFeed("post", 3), "/body/n"))
        .containsExactly("3", "4", "5");
  }

  @Test
  void aRelayStartedBeforeItsServersWaitsForThem() {
    var first = startRelay();
    var posts = listen("posts");
    first.kill();
    posts.send(20);
    try (Fault brokerDown = brokerProxy.refuse()) {
      Program relay;
      try (Fault couchDown = couchTcpProxy.refuse()) {
        relay = site.launchRelay(cli());
        Logs.awaitMatch(relay, "WARN.*CouchDB");
      }
      Logs.awaitMatch(relay, "WARN.*(RabbitMQ|broker)");
    }
    posts.awaitLast(RECOVERY);
    posts.awaitOnceInOrder();
  }
}

package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.Fault;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SeveralRelaysIT extends BehindProxies {
  @Test
  void twoRelaysShareAQueueAndKillingTheLeadLosesNothing() {
    var leader = startRelay();
    site.startRelay();
    var posts = listen("posts");
    posts.awaitConsumers(2);
    posts.sendWithIds(200);
    posts.awaitAll();
    await()
        .untilAsserted(
            () ->
                assertThat(JsonNodes.texts(site.rpc().statuses(2, RECOVERY), "/listeners/0/stored"))
                    .hasSize(2)
                    .doesNotContain("0"));

    try (Fault leadHolds = couchTcpProxy.refuse()) {
      posts.sendWithIds(200);
      leader.kill();
    }
    awaitLead();
    posts.awaitOnce();
    var later = listen("later");
    later.send(5);
    later.awaitOnceInOrder();
  }

  @Test
  void theLeadCarriesOnWhenAFollowerIsKilled() {
    site.startRelay();
    var follower = startRelay();
    var posts = listen("posts");
    posts.awaitConsumers(2);
    try (Fault followerHolds = couchTcpProxy.stall()) {
      posts.sendWithIds(20);
      posts.awaitQueued(0);
      assertThat(posts.stored()).hasSizeLessThan(20);
      follower.kill();
    }
    posts.awaitOnce();
  }

  @Test
  void aLeadThatIsCutOffComesBackAsAFollower() {
    startRelay();
    site.startRelay();
    try (Fault cutOff = brokerProxy.refuse()) {
      awaitLead();
    }
    site.rpc().awaitRelays(2);
    assertThat(JsonNodes.texts(site.rpc().statuses(2, RECOVERY), "/lead"))
        .containsExactlyInAnyOrder("true", "false");
    listen("posts").awaitConsumers(2);
  }

  @Test
  void onlyTheLeadReadsAStreamAndTheNextLeadGoesOnFromItsOffset() {
    var leader = startRelay();
    site.startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': 'stream'}");
    posts.send(100);
    posts.awaitLast(RECOVERY);
    await()
        .untilAsserted(
            () ->
                assertThat(JsonNodes.texts(site.rpc().statuses(2, RECOVERY), "/listeners/0/state"))
                    .containsExactlyInAnyOrder("running", "standby"));
    leader.kill();
    posts.send(100);
    posts.awaitOnceInOrder();
  }

  @Test
  void aSingleActiveConsumerKeepsTheOrderAcrossRelays() {
    var active = startRelay();
    var posts = listenWithArguments("posts", "{'x-single-active-consumer': true}");
    site.startRelay();
    posts.awaitConsumers(2);
    try (var late = answerWrites(new Answer.Late(Duration.ofMillis(300)))) {
      posts.send(300);
      posts.awaitLast(RECOVERY);
      active.terminate().ok();
    }
    posts.send(300);
    posts.awaitOnceInOrder();
  }

  @Test
  void aConfigWriteThatMeetsAUsersEditIsRetriedAndBothSurvive() {
    startRelay();
    var theirs = site.name("theirs");
    var first = new AtomicBoolean(true);
    Runnable edit = () -> site.editConfig(doc -> doc.withArray("listen").add(Site.spec(theirs)));
    try (var overtaken =
        couchdb.script(
            request -> request.body().contains("\"command-exchange\"") && first.getAndSet(false),
            new Answer.Overtaken(edit))) {
      var ours = listen("ours");
      assertThat(overtaken.hits()).isEqualTo(1);
      assertThat(JsonNodes.texts(site.config().get("listen"), "/id"))
          .containsExactlyInAnyOrder(theirs, ours.id);
    }
    await().until(() -> site.rpc().status(theirs).path("state").asText(), "running"::equals);
  }

  @Test
  void aLeaderThatLosesOnlyItsLockGivesUpItsExclusiveQueue() {
    startRelay();
    var first = leaderId();
    site.startRelay();
    var posts = listen("posts", JsonNodes.json("{queue: '%s', exclusive: true}", site.name("q")));

    await()
        .pollInterval(Duration.ofSeconds(2))
        .until(
            () -> {
              var leader = leaderId();
              if (leader.equals(first)) {
                delete("amqp-relay:lead:" + site.configDb());
              }
              return !leader.isEmpty() && !leader.equals(first);
            });

    await()
        .untilAsserted(
            () ->
                assertThat(JsonNodes.texts(site.rpc().statuses(2, RECOVERY), "/listeners/0/state"))
                    .containsExactlyInAnyOrder("running", "standby"));
    posts.send(5);
    posts.awaitOnceInOrder();
  }

  @Test
  void aLockThatIsHeldAsAnExclusiveQueueIsReportedUntilItIsFree() {
    String lock = "amqp-relay:lead:" + site.configDb();
    site.amqp().onChannel(it -> it.queueDeclare(lock, false, true, false, null));
    var http = new Http(Ports.free(), Http.KEY);
    http.launch(site, site.cli());

    await()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(http.get("/status").json().get("problems").toString())
                    .contains("no relay is the leader", lock, "stop 0.1.0"));

    site.amqp().onChannel(it -> it.queueDelete(lock));
    await().until(() -> http.get("/status").json().path("lead").asBoolean());
  }

  /** Empty while none leads. */
  private String leaderId() {
    return site.rpc().statuses(2, Duration.ofSeconds(1)).stream()
        .filter(status -> status.path("lead").asBoolean())
        .map(status -> status.path("relay").asText())
        .findFirst()
        .orElse("");
  }

  private void awaitLead() {
    await("a new leader")
        .atMost(RECOVERY)
        .until(() -> site.rpc().statuses(1, Duration.ofSeconds(1)), SeveralRelaysIT::hasLead);
  }

  private static boolean hasLead(List<JsonNode> statuses) {
    return JsonNodes.texts(statuses, "/lead").contains("true");
  }
}

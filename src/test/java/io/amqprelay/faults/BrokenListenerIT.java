package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.proxy.Answer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One listener's failure, or one client's, is not the others'. */
@Tag("slow")
class BrokenListenerIT extends BehindProxies {
  @ParameterizedTest
  @ValueSource(strings = {"classic", "quorum", "stream"})
  void aDeletedQueueIsDeclaredAgainAndTheOthersDoNotNotice(String type) {
    startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': '" + type + "'}");
    var others = listen("others");
    posts.send(5);
    posts.awaitAll();
    int connections = brokerProxy.accepted();

    // Had their channel closed, the messages held here would come again and be stored twice.
    try (var late = answerWrites(new Answer.Late(Duration.ofSeconds(3)))) {
      others.send(5);
      others.awaitLast(RECOVERY);
      delete(posts.queue);
    }
    awaitConsuming(posts);
    posts.send(5);
    posts.awaitOnceInOrder();
    others.awaitOnceInOrder();
    assertThat(brokerProxy.accepted()).isEqualTo(connections);
  }

  @Test
  void aQueueThatItsOwnerDeletesAndMakesAgainIsConsumedAgain() {
    var queue = site.name("theirs");
    declare(queue, Map.of());
    var relay = startRelay();
    var posts = listen("posts", json("{queue: '%s', passive: true}", queue));

    delete(queue);
    awaitProblem(queue);
    assertThat(posts.status().get("state").asText()).isEqualTo("failed");
    assertThat(relay.log()).contains("NOT_FOUND");
    declare(queue, Map.of("x-queue-type", "quorum"));
    awaitConsuming(posts);
    posts.send(5);
    posts.awaitOnceInOrder();
    awaitNoProblem();

    delete(queue);
    declare(queue, Map.of());
    awaitConsuming(posts);
    posts.send(5);
    posts.awaitOnceInOrder();
  }

  @Test
  void anExchangeThatItsOwnerDeletesAndMakesAgainIsBoundAgain() {
    startRelay();
    var posts = listen("posts");

    site.amqp().recreateTopicExchange(posts.id);

    awaitConsuming(posts);
    posts.send(5);
    posts.awaitOnceInOrder();
  }

  @Test
  void aBindingThatIsRefusedCostsABrokerNamedQueueNoneOfItsOthers() {
    startRelay();
    var posts = listen("posts", json("{queue: ''}"));
    var refused = json("{exchange: 'amq.headers', arguments: {'x-match': 'neither'}}");

    site.editConfig(config -> config.withArray("/listen/0/binding").add(refused));
    awaitProblem("x-match");

    posts.send(5);
    posts.awaitLast(RECOVERY);
    assertThat(posts.stored()).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void anExclusiveQueueIsBoundAgainOnlyOnceNoDeliveriesAreInTheWay() {
    startRelay();
    var posts = listen("posts", json("{exclusive: true, durable: false}"));

    try (var down = answerWrites(UNAVAILABLE)) {
      posts.send(5);
      awaitProblem("maintenance");
      site.amqp().onChannel(channel -> channel.exchangeDelete(posts.id));
      await().during(Duration.ofSeconds(12)).until(() -> !site.amqp().exchangeExists(posts.id));
    }
    await().until(() -> site.amqp().exchangeExists(posts.id));
    posts.awaitOnceInOrder();
    awaitConsuming(posts);
  }

  @Test
  void aListenerThatTheBrokerRefusesAtTheStartIsNamedOnceAndHoldsUpNobody() {
    var first = startRelay();
    var refused = listenWithArguments("a-refused", "{'x-max-priority': 5}");
    var others = listen("others");
    first.kill();
    delete(refused.queue);
    declare(refused.queue, Map.of("x-max-priority", 9));

    var relay = startRelay();
    awaitProblem("x-max-priority");
    others.send(5);
    others.awaitOnceInOrder();
    await()
        .during(Duration.ofSeconds(5))
        .untilAsserted(
            () ->
                assertThat(relay.log().lines()).filteredOn(l -> l.contains("inequiv")).hasSize(1));

    delete(refused.queue);
    awaitConsuming(refused);
    refused.send(5);
    refused.awaitOnceInOrder();
  }

  @Test
  void aClientThatSendsRubbishOrLeavesBeforeItsReplyStopsNobody() {
    startRelay();
    var posts = listen("posts");
    var gone = new BasicProperties.Builder().replyTo(site.name("gone")).build();
    var bodies = List.of("", "\0\0", "[[[", "null", "{\"id\":1,\"method\":\"list\"}");
    site.amqp()
        .publish(
            site.commandExchange(),
            500,
            n -> new Message("", gone, bodies.get(n % bodies.size()).getBytes(UTF_8)));
    posts.send(5);
    assertThat(site.rpc().list()).hasSize(1);
    posts.awaitOnceInOrder();
  }

  /** A stream reports no consumers, so this waits until a message gets through. */
  private static void awaitConsuming(Posts posts) {
    int before = posts.documents().size();
    await("a message through " + posts.queue)
        .atMost(RECOVERY)
        .pollInterval(Duration.ofMillis(300))
        .ignoreExceptions()
        .until(
            () -> {
              posts.sendAlso(Message.of("probe", "anybody there?"));
              return posts.documents().size() > before;
            });
  }
}

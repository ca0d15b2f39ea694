package io.amqprelay.e2e.bodies;

import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.e2e.transfer.Queues;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Different messages are never taken for one, and one message breaks nothing else. */
class DistinctMessagesIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static String dead;

  @BeforeAll
  static void startRelay() {
    site.startRelay();
    dead = site.listen("dead");
  }

  private static String workQueue(String word, String deadKey) {
    return Queues.declare(
        site, word, Map.of("x-dead-letter-exchange", dead, "x-dead-letter-routing-key", deadKey));
  }

  private static void reject(String queue, int count) {
    await().until(() -> site.amqp().depth(queue) == count);
    site.amqp()
        .onChannel(
            channel -> {
              for (int n = 0; n < count; n++) {
                channel.basicReject(
                    channel.basicGet(queue, false).getEnvelope().getDeliveryTag(), false);
              }
              return null;
            });
  }

  @Test
  void twoConsumersThatRejectTheSameEventsMakeTwiceAsManyDeadLetters() {
    var queues = List.of(workQueue("billing", "both"), workQueue("mail", "both"));
    var events = site.name("orders");
    site.amqp().recreateTopicExchange(events);
    queues.forEach(queue -> site.amqp().onChannel(it -> it.queueBind(queue, events, "#")));
    site.amqp().publish(events, 125, n -> Amqp.Message.of("paid", "{}").withId("event-" + n));

    queues.forEach(queue -> reject(queue, 125));

    assertThat(texts(site.awaitFeed("both", 250), "/properties/headers/x-death/0/queue"))
        .hasSize(250)
        .containsOnlyElementsOf(queues);
  }

  @Test
  void aRetryThatDiesAgainIsNewAndACopyThatComesStraightBackIsNot() {
    var work = workQueue("work", "again");
    site.amqp().publish("", Amqp.Message.of(work, "{\"total\": 19.90}").withId("job"));
    reject(work, 1);
    site.awaitFeed("again", 1);

    site.cli().run("republish", "--feed=again", "--to-origin").ok();
    reject(work, 1);
    site.awaitFeed("again", 2);
    site.amqp().publish(dead, Amqp.Message.of("straight", "{}").withId("job"));
    site.awaitFeed("straight", 1);
    long repeated = site.rpc().status(dead).get("repeated").asLong();
    site.cli().run("republish", "--feed=straight", "--to-exchange", dead).ok();

    await().until(() -> site.rpc().status(dead).get("repeated").asLong() == repeated + 1);
    assertThat(site.awaitFeed("straight", 1)).hasSize(1);
    assertThat(site.awaitFeed("again", 2)).hasSize(2);
  }

  @Test
  void headersThatDeathTakesPastTheFrameSizeAreStoredWithTheirNeighbours() {
    var work = workQueue("frames", "frames");
    int frameMax = site.amqp().connection().getFrameMax();
    var large =
        Amqp.PERSISTENT.builder().headers(Map.of("trace", "t".repeat(frameMax - 100))).build();
    site.amqp()
        .publish(
            "",
            3,
            n ->
                new Amqp.Message(work, n == 1 ? large : Amqp.PERSISTENT, ("" + n).getBytes(UTF_8)));

    reject(work, 3);

    var stored = site.awaitFeed("frames", 3);
    assertThat(texts(stored, "/body")).containsExactly("0", "1", "2");
    assertThat(stored.get(1).at("/properties/headers/trace").asText()).hasSize(frameMax - 100);
  }
}

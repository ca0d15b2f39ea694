package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.impl.AMQImpl;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.AmqpProxy;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** RabbitMQ 4.3 and brokers that are not RabbitMQ, as a proxy imitates them. */
class OtherBrokersIT extends BehindProxies {
  private static final String QUORUM = "{'x-queue-type': 'quorum'}";

  @AutoClose private final AmqpProxy broker = AmqpProxy.to(site.servers().amqpPort());

  @Override
  Cli cli() {
    return super.cli().withEnv("AMQP_URL", site.servers().amqpUrl(broker.port()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConsumerTimeoutByCancelStoresNothingTwiceAndKeepsTheConnection(boolean revived) {
    var relay = startRelay();
    var posts = listenWithArguments("posts", QUORUM);
    int connections;
    try (var outage = answerWrites(UNAVAILABLE)) {
      sendAndAwaitHeld(posts, 10);
      connections = broker.accepted();

      broker.timeOutConsumers(posts.queue, revived);

      await().untilAsserted(() -> assertThat(relay.log()).contains("consumer timeout"));
      posts.awaitQueued(10);
    }
    posts.awaitOnce();
    assertThat(broker.accepted()).isEqualTo(connections);
  }

  @Test
  void whatIsHeldOfADeletedQueueIsStillStored() {
    startRelay();
    var posts = listenWithArguments("posts", QUORUM);
    try (var outage = answerWrites(UNAVAILABLE)) {
      sendAndAwaitHeld(posts, 10);
      delete(posts.queue);
      int attempts = outage.hits();
      await().until(() -> outage.hits() > attempts + 1);
    }
    posts.awaitOnce();
  }

  @Test
  void lavinMqIsRefusedByName() {
    broker.rewrite(method -> callItself("LavinMQ", method));

    var relay = site.launchRelay(cli());

    await().untilAsserted(() -> assertThat(relay.log()).contains("is LavinMQ 2.9, which"));
    assertThat(cli().run("status").err()).contains("is LavinMQ 2.9, which");
    assertThat(site.amqp().exchangeExists(site.commandExchange())).isFalse();
  }

  @Test
  void aQueueOnABrokerThatIgnoresOffsetsIsNotTakenForAStream() {
    broker.rewrite(method -> callItself("OtherMQ", withoutStreams(method)));
    startRelay();
    var queue = site.name("theirs");
    declare(queue, Map.of());
    site.amqp().publish("", 3, n -> Message.of(queue, "equal"));

    var refusal =
        site.rpc().error("add", Site.spec(site.name("posts")).set("queue", json("'%s'", queue)));

    assertThat(refusal.toString()).contains("OtherMQ 2.9, ignores x-stream-offset");
    await().until(() -> site.amqp().depth(queue) == 3);
  }

  @Test
  void equalMessagesThatComeWithoutOffsetsStayInTheirQueue() {
    broker.rewrite(OtherBrokersIT::withoutStreams);
    startRelay();
    var posts = listenWithArguments("posts", "{'x-queue-type': 'stream'}");

    posts.send(3, n -> Message.of("post", "equal"));

    awaitProblem("without x-stream-offset");
    posts.awaitQueued(3);
    assertThat(posts.documents()).isEmpty();
  }

  private void sendAndAwaitHeld(Posts posts, int count) {
    posts.send(count);
    awaitProblem("503");
    posts.awaitQueued(0);
    await().until(() -> posts.status().get("backlog").asInt() == count);
  }

  private static Method callItself(String product, Method method) {
    if (!(method instanceof AMQP.Connection.Start start)) {
      return method;
    }
    var properties = new HashMap<>(start.getServerProperties());
    properties.putAll(Map.of("product", product, "version", "2.9"));
    return new AMQImpl.Connection.Start(
        0, 9, properties, start.getMechanisms(), start.getLocales());
  }

  /** Drops the arguments that would declare a stream, or consume from an offset. */
  private static Method withoutStreams(Method method) {
    if (method instanceof AMQP.Basic.Consume it) {
      return new AMQImpl.Basic.Consume(
          0,
          it.getQueue(),
          it.getConsumerTag(),
          false,
          it.getNoAck(),
          it.getExclusive(),
          false,
          null);
    } else if (method instanceof AMQP.Queue.Declare it
        && it.getArguments().toString().contains("=stream")) {
      return new AMQP.Queue.Declare.Builder().queue(it.getQueue()).durable().build();
    }
    return method;
  }
}

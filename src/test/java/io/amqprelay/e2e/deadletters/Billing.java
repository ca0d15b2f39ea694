package io.amqprelay.e2e.deadletters;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import io.amqprelay.e2e.transfer.Queues;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.config.RetryInterceptorBuilder;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;

/** A consumer that bills orders, and gives up on those that a test says it fails on. */
final class Billing implements AutoCloseable {
  /** An order as the consumer got it. */
  record Order(String body, String routingKey, Map<String, Object> headers) {}

  /** The name of its queue, and of the exchange that orders are published to. */
  final String name;

  final List<Order> billed = new CopyOnWriteArrayList<>();
  volatile Predicate<String> failsOn = body -> true;

  private final Runnable stop;

  /**
   * Spring republishes a failure to {@code errors}. A plain consumer has it dead-lettered there.
   */
  Billing(Site site, boolean spring, String queueType, String errors) {
    name =
        Queues.declare(
            site,
            (spring ? "spring-" : "plain-") + queueType,
            spring
                ? Map.of("x-queue-type", queueType)
                : Map.of("x-queue-type", queueType, "x-dead-letter-exchange", errors));
    site.amqp().onChannel(it -> it.exchangeDeclare(name, "topic", true));
    site.amqp().onChannel(it -> it.queueBind(name, name, "order.*"));
    stop = spring ? startSpring(site, errors) : Unchecked.get(() -> startPlain(site));
  }

  private void bill(Order order) {
    if (failsOn.test(order.body())) {
      throw new IllegalStateException("no answer for order " + order.body().replaceAll("\\D", ""));
    }
    billed.add(order);
  }

  private Runnable startSpring(Site site, String errors) {
    var connections = new CachingConnectionFactory(URI.create(site.servers().amqpUrl()));
    var container = new SimpleMessageListenerContainer(connections);
    container.setQueueNames(name);
    container.setReceiveTimeout(100);
    container.setAdviceChain(
        RetryInterceptorBuilder.stateless()
            .maxAttempts(1)
            .recoverer(new RepublishMessageRecoverer(new RabbitTemplate(connections), errors))
            .build());
    container.setMessageListener(
        (Message message) ->
            bill(
                new Order(
                    new String(message.getBody(), UTF_8),
                    message.getMessageProperties().getReceivedRoutingKey(),
                    message.getMessageProperties().getHeaders())));
    container.start();
    return () -> {
      container.stop();
      connections.destroy();
    };
  }

  private Runnable startPlain(Site site) throws Exception {
    Channel channel = site.amqp().connection().createChannel();
    channel.basicConsume(
        name,
        (tag, delivery) -> {
          try {
            bill(
                new Order(
                    new String(delivery.getBody(), UTF_8),
                    delivery.getEnvelope().getRoutingKey(),
                    delivery.getProperties().getHeaders()));
            channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
          } catch (IllegalStateException e) {
            channel.basicReject(delivery.getEnvelope().getDeliveryTag(), false);
          }
        },
        tag -> {});
    return () -> Unchecked.run(channel::abort);
  }

  @Override
  public void close() {
    stop.run();
  }
}

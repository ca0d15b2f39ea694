package io.amqprelay.gateways.durable;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.Queue.DeclareOk;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.topology.OwnQueue;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The broker's side of durable subscriptions. Each has a queue. A message that must wait goes to
 * the queue for that many seconds, whose time to live sends it back; no relay holds it meanwhile.
 *
 * <pre>
 * event exchange ─────────────────────────────▶ subscriber's queue
 * WAIT ─▶ queue for n seconds ─▶ DUE ─────────▶        (routing key: n.token)
 * </pre>
 */
final class SubscriptionQueues {
  private static final String PREFIX = QueueSpec.INTERNAL_PREFIX + "kept.";
  static final String WAIT = PREFIX + "wait";
  static final String DUE = PREFIX + "due";

  /**
   * Takes what is due for an ended subscription, which would otherwise stay in its delay queue and
   * block it.
   */
  private static final String SINK = PREFIX + "sink";

  private SubscriptionQueues() {}

  static String of(String token) {
    return PREFIX + token;
  }

  static String key(int seconds, String token) {
    return seconds + "." + token;
  }

  static void declare(
      AmqpConnection connection, GatewayContext gateway, SubscriptionDocument subscription) {
    String exchange = gateway.exchange();
    String key = AmqpEvents.binding(subscription.topic());
    connection.ensureExchange(exchange, "topic");
    // The first is bound before the others are unbound.
    for (String token : subscription.tokens()) {
      String queue = of(token);
      createIfMissing(connection, gateway, queue, Map.of());
      connection.call(
          channel -> {
            channel.exchangeDeclare(DUE, "topic", true);
            channel.queueBind(queue, DUE, "*." + token);
            return token.equals(subscription.token())
                ? channel.queueBind(queue, exchange, key)
                : channel.queueUnbind(queue, exchange, key);
          });
    }
  }

  static void delete(AmqpConnection connection, String token) {
    if (connection.queues().find(of(token)).isPresent()) {
      connection.call(channel -> channel.queueDelete(of(token)));
    }
  }

  /** The ready messages of a subscription's queues. */
  static long queued(AmqpConnection connection, SubscriptionDocument subscription) {
    return ready(connection, subscription.tokens().stream().map(SubscriptionQueues::of));
  }

  /** The messages in all the delay queues. */
  static long delayed(AmqpConnection connection) {
    return ready(connection, RetryState.WAITS.stream().map(SubscriptionQueues::delayQueue));
  }

  private static long ready(AmqpConnection connection, Stream<String> queues) {
    return queues
        .flatMap(queue -> connection.queues().find(queue).stream())
        .mapToLong(DeclareOk::getMessageCount)
        .sum();
  }

  private static String delayQueue(int seconds) {
    return WAIT + "." + seconds;
  }

  static void declareDelayQueues(AmqpConnection connection, GatewayContext gateway) {
    connection.call(
        channel -> {
          channel.exchangeDeclare(WAIT, "topic", true);
          channel.exchangeDeclare(DUE, "topic", true);
          for (int seconds : RetryState.WAITS) {
            String queue = delayQueue(seconds);
            channel.queueDeclare(queue, true, false, false, delayArguments(seconds));
            channel.queueBind(queue, WAIT, key(seconds, "*"));
          }
          return channel;
        });
    createIfMissing(connection, gateway, SINK, Map.of("x-max-length", 0));
    connection.call(channel -> channel.queueBind(SINK, DUE, "#"));
  }

  /** With no {@code queue-type} it is classic: the virtual host's default might be a stream. */
  private static void createIfMissing(
      AmqpConnection connection, GatewayContext gateway, String queue, Map<String, Object> more) {
    if (connection.queues().find(queue).isEmpty()) {
      QueueKind kind = requireNonNull(gateway.relay().config()).settings().queueType();
      Map<String, Object> arguments = new HashMap<>(more);
      arguments.put(QueueKind.ARGUMENT, requireNonNullElse(kind, QueueKind.CLASSIC).value());
      OwnQueue.declare(connection, queue, arguments);
    }
  }

  /**
   * Only a quorum queue, set up like this, keeps a message until the next queue has it. So {@code
   * queue-type} does not apply.
   */
  private static Map<String, Object> delayArguments(int seconds) {
    return Map.of(
        "x-queue-type", "quorum",
        "x-message-ttl", seconds * 1000,
        "x-dead-letter-exchange", DUE,
        "x-dead-letter-strategy", "at-least-once",
        "x-overflow", "reject-publish");
  }
}

package io.amqprelay.gateways.durable;

import io.amqprelay.config.QueueSpec;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.util.Map;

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
      AmqpConnection connection, String exchange, SubscriptionDocument subscription) {
    String queue = of(subscription.token());
    connection.ensureExchange(exchange, "topic");
    connection.call(
        channel -> {
          channel.exchangeDeclare(DUE, "topic", true);
          channel.queueDeclare(queue, true, false, false, Map.of("x-queue-type", "classic"));
          channel.queueBind(queue, DUE, "*." + subscription.token());
          return channel.queueBind(queue, exchange, AmqpEvents.binding(subscription.topic()));
        });
  }

  static void delete(AmqpConnection connection, String token) {
    connection.call(channel -> channel.queueDelete(of(token)));
  }

  static void declareDelayQueues(AmqpConnection connection) {
    connection.call(
        channel -> {
          channel.exchangeDeclare(WAIT, "topic", true);
          channel.exchangeDeclare(DUE, "topic", true);
          channel.queueDeclare(
              SINK, true, false, false, Map.of("x-queue-type", "classic", "x-max-length", 0));
          for (int seconds : RetryState.WAITS) {
            String queue = WAIT + "." + seconds;
            channel.queueDeclare(queue, true, false, false, delayArguments(seconds));
            channel.queueBind(queue, WAIT, key(seconds, "*"));
          }
          return channel.queueBind(SINK, DUE, "#");
        });
  }

  /** Only a quorum queue, set up like this, keeps a message until the next queue has it. */
  private static Map<String, Object> delayArguments(int seconds) {
    return Map.of(
        "x-queue-type", "quorum",
        "x-message-ttl", seconds * 1000,
        "x-dead-letter-exchange", DUE,
        "x-dead-letter-strategy", "at-least-once",
        "x-overflow", "reject-publish");
  }
}

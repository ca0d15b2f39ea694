package io.amqprelay.gateways.host;

import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.util.Map;

/**
 * The broker's side of kept subscribers. Each has a queue. A message that must wait goes to the
 * queue for that many seconds, whose time to live sends it back; no relay holds it meanwhile.
 *
 * <pre>
 * event exchange ─────────────────────────────▶ subscriber's queue
 * WAIT ─▶ queue for n seconds ─▶ DUE ─────────▶        (routing key: n.token)
 * </pre>
 */
final class Queues {
  private static final String PREFIX = QueueSpec.INTERNAL_PREFIX + "kept.";
  static final String WAIT = PREFIX + "wait";
  static final String DUE = PREFIX + "due";

  /** Takes what is due for an ended subscription, which would otherwise clog its waiting queue. */
  private static final String SINK = PREFIX + "sink";

  private Queues() {}

  static String of(String token) {
    return PREFIX + token;
  }

  static String key(int seconds, String token) {
    return seconds + "." + token;
  }

  static void declare(AmqpConnection link, String exchange, Subscriber subscriber) {
    String queue = of(subscriber.token());
    link.ensureExchange(exchange, "topic");
    link.call(
        channel -> {
          channel.exchangeDeclare(DUE, "topic", true);
          channel.queueDeclare(queue, true, false, false, Map.of("x-queue-type", "classic"));
          channel.queueBind(queue, DUE, "*." + subscriber.token());
          return channel.queueBind(queue, exchange, Events.binding(subscriber.topic()));
        });
  }

  static void delete(AmqpConnection link, String token) {
    link.call(channel -> channel.queueDelete(of(token)));
  }

  static void declareWaiting(AmqpConnection link) {
    link.call(
        channel -> {
          channel.exchangeDeclare(WAIT, "topic", true);
          channel.exchangeDeclare(DUE, "topic", true);
          channel.queueDeclare(
              SINK, true, false, false, Map.of("x-queue-type", "classic", "x-max-length", 0));
          for (int seconds : Progress.WAITS) {
            String queue = WAIT + "." + seconds;
            channel.queueDeclare(queue, true, false, false, waiting(seconds));
            channel.queueBind(queue, WAIT, key(seconds, "*"));
          }
          return channel.queueBind(SINK, DUE, "#");
        });
  }

  /** Only a quorum queue, set up like this, keeps a message until the next queue has it. */
  private static Map<String, Object> waiting(int seconds) {
    return Map.of(
        "x-queue-type", "quorum",
        "x-message-ttl", seconds * 1000,
        "x-dead-letter-exchange", DUE,
        "x-dead-letter-strategy", "at-least-once",
        "x-overflow", "reject-publish");
  }
}

package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import java.util.Map;

/** When the broker deletes a queue by itself. A policy's expiry cannot be seen over AMQP. */
public enum QueueLifetime {
  LASTING,
  /** Once it has been unused for its {@code x-expires}. */
  EXPIRING,
  /** With its last consumer. */
  AUTO_DELETE,
  /** With the connection that declared it. */
  EXCLUSIVE,
  /** The relay lacks the right to ask, or got no answer. */
  UNKNOWN,
  MISSING;

  /**
   * The broker compares this argument after the others, and refuses to create a queue with it. So a
   * queue that is deleted just before the declaration is not made anew without its settings.
   */
  private static final Map<String, Object> NEVER_CREATES = Map.of("x-max-length", -1);

  /**
   * Declares a listener's queue again without its settings. The broker compares {@code durable},
   * {@code auto_delete} and {@code x-expires} in that order, and its refusal names the first that
   * differs.
   *
   * @param connection the one for declarations
   * @throws QueueUnavailableException if the queue does not answer
   */
  public static QueueLifetime of(AmqpConnection connection, Placement listener) {
    QueueSpec spec = listener.spec().queue();
    if (spec.flags().is(Flags.Flag.EXCLUSIVE)) {
      return spec.flags().is(Flags.Flag.AUTO_DELETE) ? AUTO_DELETE : EXCLUSIVE;
    }
    try {
      if (listener.queue().isEmpty() || connection.queues().find(listener.queue()).isEmpty()) {
        return MISSING;
      }
      return declareAgain(connection, listener.queue(), true);
    } catch (BrokerException e) {
      if (e.code() == AMQP.RESOURCE_LOCKED) {
        return EXCLUSIVE;
      } else if (e.code() != AMQP.ACCESS_REFUSED) {
        throw e;
      }
      // A name that the broker chose is refused too, as it starts with "amq.".
      if (spec.flags().is(Flags.Flag.AUTO_DELETE)) {
        return AUTO_DELETE;
      }
      return spec.owned() ? LASTING : UNKNOWN;
    }
  }

  private static QueueLifetime declareAgain(
      AmqpConnection connection, String queue, boolean durable) {
    try {
      connection.call(channel -> channel.queueDeclare(queue, durable, false, false, NEVER_CREATES));
      return LASTING;
    } catch (BrokerException e) {
      if (e.code() != AMQP.PRECONDITION_FAILED) {
        throw e;
      } else if (e.refusesArgument("invalid", "x-max-length")) {
        return MISSING;
      } else if (durable && e.refusesArgument("inequivalent", "durable")) {
        return declareAgain(connection, queue, false);
      } else if (e.refusesArgument("inequivalent", "auto_delete")) {
        return AUTO_DELETE;
      }
      return e.refusesArgument("inequivalent", "x-expires") ? EXPIRING : LASTING;
    }
  }

  /** Whether messages that the relay leaves in the queue are lost with the relay's consumer. */
  public boolean endsWithRelay() {
    return this == AUTO_DELETE || this == EXCLUSIVE;
  }
}

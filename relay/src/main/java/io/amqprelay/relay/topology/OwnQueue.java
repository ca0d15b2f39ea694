package io.amqprelay.relay.topology;

import io.amqprelay.config.QueueKind;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Declares a durable queue of the relay's own, so that redeliveries never make the broker drop a
 * message. With no {@code x-queue-type}, the virtual host's default decides the type, and AMQP has
 * no way to ask for that. So the declaration carries a delivery limit, which only a new quorum
 * queue accepts, and is repeated without it if the broker refuses that argument.
 */
public final class OwnQueue {
  private static final String LIMIT = "x-delivery-limit";
  private static final String QUORUM = QueueKind.QUORUM.value();

  /** Large and positive: RabbitMQ 3 does not read -1 as "no limit". */
  private static final int DELIVERIES = 1_000_000_000;

  private OwnQueue() {}

  /** Returns a warning if the queue exists already, as a quorum queue with another limit. */
  public static List<String> declare(
      AmqpConnection connection, String queue, Map<String, ? extends @Nullable Object> arguments) {
    Map<String, @Nullable Object> given = new HashMap<>(arguments);
    List<String> warnings = List.of();
    if (!given.containsKey(LIMIT)
        && QUORUM.equals(given.getOrDefault(QueueKind.ARGUMENT, QUORUM))) {
      Map<String, @Nullable Object> limited = new HashMap<>(given);
      limited.put(LIMIT, DELIVERIES);
      try {
        connection.call(channel -> channel.queueDeclare(queue, true, false, false, limited));
        return warnings;
      } catch (BrokerException e) {
        if (e.refusesArgument("inequivalent", LIMIT)) {
          warnings = List.of(limitWarning(queue));
        } else if (!e.refusesArgument("invalid", LIMIT)) {
          throw e;
        }
      }
    }
    connection.call(channel -> channel.queueDeclare(queue, true, false, false, given));
    return warnings;
  }

  private static String limitWarning(String queue) {
    return "the quorum queue "
        + queue
        + " has the broker's delivery limit (20 on RabbitMQ 4), past which it drops a message;"
        + " raise delivery-limit by a policy, or pause its publishers and delete it once it is"
        + " empty, and the relay declares it again";
  }
}

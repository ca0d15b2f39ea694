package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.QueueSpec;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Asks the broker what no declaration tells about a queue that exists. */
public final class QueueProbe {
  private QueueProbe() {}

  /**
   * Only a stream takes a consumer with an offset, and the refusal of any other queue names its
   * type. The connected node refuses without asking the queue, so also while the queue's is down.
   */
  public static QueueKind kind(AmqpConnection connection, String queue) {
    Channel probe = connection.channel();
    try {
      connection.call(
          probe,
          channel -> {
            channel.basicQos(1);
            return channel.basicConsume(
                queue, false, Map.of("x-stream-offset", "next"), (tag, it) -> {}, tag -> {});
          });
      return QueueKind.STREAM;
    } catch (BrokerException e) {
      // Another connection's exclusive queue is locked, and only a classic queue can be exclusive.
      if (e.code() != AMQP.PRECONDITION_FAILED && e.code() != AMQP.RESOURCE_LOCKED) {
        throw e;
      }
      return String.valueOf(e.getMessage()).endsWith("rabbit_quorum_queue")
          ? QueueKind.QUORUM
          : QueueKind.CLASSIC;
    } finally {
      connection.close(probe);
    }
  }

  /**
   * Whether a quorum queue certainly has no message and no consumer. While it elects a leader, or
   * takes over 250 ms to answer, the broker gives both counts as 0. So this consumes from it for a
   * moment: counts that include that consumer are the queue's own.
   */
  public static boolean isUnusedQuorumQueue(AmqpConnection connection, String queue) {
    AtomicBoolean delivered = new AtomicBoolean();
    Channel probe = connection.channel();
    try {
      return connection.call(
          probe,
          channel -> {
            channel.basicQos(1);
            String consumer =
                channel.basicConsume(queue, false, (tag, it) -> delivered.set(true), tag -> {});
            AMQP.Queue.DeclareOk state = channel.queueDeclarePassive(queue);
            channel.basicCancel(consumer);
            return state.getConsumerCount() == 1
                && state.getMessageCount() == 0
                && !delivered.get();
          });
    } finally {
      connection.close(probe);
    }
  }

  /**
   * Where a listener's spec does not tell, declares its queue again as not auto-delete. The broker
   * compares {@code durable} first and {@code auto_delete} next, and its refusal names the first
   * that differs.
   *
   * @return false too if the queue is missing, or this connection may not declare it
   * @throws QueueUnavailableException if the queue does not answer
   */
  public static boolean isAutoDelete(AmqpConnection connection, Placement listener) {
    QueueSpec spec = listener.spec().queue();
    if (!spec.takenAsItIs() || spec.brokerNamed()) {
      return spec.flags().is(Flags.Flag.AUTO_DELETE);
    }
    try {
      return connection.queues().find(listener.queue()).isPresent()
          && differsInAutoDelete(connection, listener.queue(), true);
    } catch (BrokerException e) {
      if (e.code() != AMQP.ACCESS_REFUSED && e.code() != AMQP.RESOURCE_LOCKED) {
        throw e;
      }
      return false;
    }
  }

  private static boolean differsInAutoDelete(
      AmqpConnection connection, String queue, boolean durable) {
    try {
      connection.call(channel -> channel.queueDeclare(queue, durable, false, false, Map.of()));
      return false;
    } catch (BrokerException e) {
      if (e.code() != AMQP.PRECONDITION_FAILED) {
        throw e;
      }
      return (durable && e.refusesArgument("inequivalent", "durable"))
          ? differsInAutoDelete(connection, queue, false)
          : e.refusesArgument("inequivalent", "auto_delete");
    }
  }
}

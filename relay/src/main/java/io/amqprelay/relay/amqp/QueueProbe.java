package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.QueueKind;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Asks the broker what no declaration tells about a queue that exists. */
public final class QueueProbe {
  private QueueProbe() {}

  /**
   * Only a stream takes a consumer with an offset, and the refusal of any other queue names its
   * type. The connected node refuses without asking the queue, so also while the queue's is down.
   *
   * @throws ServerException if the broker ignores offsets, so that any queue passes for a stream
   */
  public static QueueKind kind(AmqpConnection connection, String queue) {
    BrokerException refusal = refusalOfOffset(connection, queue, 1);
    if (refusal != null) {
      String reason = String.valueOf(refusal.getMessage());
      if (reason.endsWith("does not have a running replica on the local node")) {
        return QueueKind.STREAM;
      }
      return reason.endsWith("rabbit_quorum_queue") ? QueueKind.QUORUM : QueueKind.CLASSIC;
    }
    // A stream refuses a consumer with no prefetch limit, and any other queue takes one.
    if (refusalOfOffset(connection, queue, 0) == null) {
      throw new ServerException(
          ("the broker, %s, ignores x-stream-offset, so the relay cannot tell whether the queue %s"
                  + " is a stream; give the URL of a RabbitMQ")
              .formatted(connection.product(), queue));
    }
    return QueueKind.STREAM;
  }

  /** Null if the queue takes a consumer with an offset and this prefetch limit. */
  private static @Nullable BrokerException refusalOfOffset(
      AmqpConnection connection, String queue, int prefetch) {
    Channel probe = connection.channel();
    try {
      connection.call(
          probe,
          channel -> {
            channel.basicQos(prefetch);
            return channel.basicConsume(
                queue, false, Map.of("x-stream-offset", "next"), (tag, it) -> {}, tag -> {});
          });
      return null;
    } catch (BrokerException e) {
      // Another connection's exclusive queue is locked, and only a classic queue can be exclusive.
      if (e.code() != AMQP.PRECONDITION_FAILED && e.code() != AMQP.RESOURCE_LOCKED) {
        throw e;
      }
      return e;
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
}

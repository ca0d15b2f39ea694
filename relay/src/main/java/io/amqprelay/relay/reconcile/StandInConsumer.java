package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.Channel;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an auto-delete queue, and so its backlog, while a listener is between two consumers. It is
 * a consumer that takes one message at most and acks none. The task of its queue owns it; any
 * thread may call {@link #isOpen}.
 */
final class StandInConsumer {
  private record Open(AmqpConnection connection, Channel channel, AtomicBoolean hasMessage) {}

  private final String queue;
  private volatile @Nullable Open open;

  StandInConsumer(String queue) {
    this.queue = queue;
  }

  boolean isOpen() {
    Open now = open;
    return now != null && now.channel().isOpen();
  }

  /** The messages that it holds, which the broker does not count as ready. */
  int held() {
    Open now = open;
    return now != null && now.channel().isOpen() && now.hasMessage().get() ? 1 : 0;
  }

  void open(AmqpConnection connection) {
    if (isOpen()) {
      return;
    }
    Open next = new Open(connection, connection.channel(), new AtomicBoolean());
    open = next;
    connection.call(
        next.channel(),
        channel -> {
          channel.basicQos(1);
          return channel.basicConsume(
              queue, false, (tag, message) -> next.hasMessage().set(true), tag -> {});
        });
  }

  /** Closes unless a message is left, and returns whether it is closed. */
  boolean closeIfQueueIsEmpty() {
    Open now = open;
    if (now != null && now.channel().isOpen()) {
      // The answer comes after any delivery on the same channel.
      int ready =
          now.connection().call(now.channel(), channel -> (int) channel.messageCount(queue));
      if (ready > 0 || now.hasMessage().get()) {
        return false;
      }
    }
    close();
    return true;
  }

  void close() {
    Open now = open;
    if (now != null) {
      now.connection().close(now.channel());
      open = null;
    }
  }
}

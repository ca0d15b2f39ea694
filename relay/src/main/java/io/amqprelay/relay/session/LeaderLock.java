package io.amqprelay.relay.session;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@link LeaderElection} uses in the broker, through one connection. Not thread-safe.
 *
 * <p>The lock is an empty quorum queue, held by the last relay that started to consume from it.
 * Nothing is published, so a broker's memory or disk alarm does not affect it. Older relays declare
 * the same name as an exclusive queue, so whichever kind exists locks the other kind of relay out.
 */
final class LeaderLock {
  private final AmqpConnection connection;
  private final String queue;
  private final String holders;
  private final Channel channel;
  private @Nullable String pulseConsumer;
  private volatile boolean lost;

  /** The consumers of earlier holders. Those on a dead or silent node count until it is back. */
  private int leftOver;

  LeaderLock(AmqpConnection connection, String installation) {
    this.connection = connection;
    queue = QueueSpec.INTERNAL_PREFIX + "lead:" + installation;
    holders = QueueSpec.INTERNAL_PREFIX + "held:" + installation;
    channel = connection.channel();
  }

  /**
   * Returns false if an older relay holds the name.
   *
   * @param expiry how long the queue outlives its last consumer; older relays can lead after that
   */
  boolean declare(Duration expiry) {
    Map<String, Object> arguments =
        Map.of("x-queue-type", "quorum", "x-expires", (int) expiry.toMillis());
    return unlessRefused(
        AMQP.RESOURCE_LOCKED, it -> it.queueDeclare(queue, true, false, false, arguments));
  }

  /**
   * Each refused declaration is an error in the broker's log. So a relay that is locked out watches
   * a marker instead: an exchange of the queue's name that is bound to it, and goes with it.
   */
  boolean markerExists() {
    return connection.unlessMissing(it -> it.exchangeDeclarePassive(queue)).isPresent();
  }

  /** It is also 0 if the queue is slow to answer. */
  int consumers() {
    return connection.call(it -> it.queueDeclarePassive(queue)).getConsumerCount();
  }

  /** Starts to consume beside these consumers, and stops again if another relay has too. */
  boolean tryAcquire(int silent) {
    String consumer = consume();
    if (consumers() == silent + 1) {
      leftOver = silent;
      return true;
    }
    cancel(consumer);
    return false;
  }

  /**
   * Adds a second consumer, or takes it away again. The changing count shows the followers that the
   * holder is alive, and shows the holder that a majority of the queue's replicas hears it.
   *
   * @return whether the queue then counts this relay's consumers, and none of a successor
   */
  boolean pulse() {
    if (pulseConsumer == null) {
      pulseConsumer = consume();
    } else {
      cancel(pulseConsumer);
      pulseConsumer = null;
    }
    int others = consumers() - (pulseConsumer == null ? 1 : 2);
    if (others < 0 || others > leftOver) {
      return false;
    }
    leftOver = others;
    return true;
  }

  /**
   * The leader's {@link #pulse}. During a long pause the consumers of a dead node may have gone and
   * a successor's have come, which no count shows. So the lock is then lost if there are any
   * others.
   *
   * @param silent when a follower may take the lock for want of this pulse
   */
  boolean renew(Deadline silent) {
    boolean alone = pulse();
    if (silent.passed() && leftOver > 0) {
      lost = true;
    }
    return alone && !lost;
  }

  /** Whether the hold has ended, as when somebody deletes the queue. */
  boolean isLost() {
    return lost || !channel.isOpen();
  }

  /**
   * Whether the broker has closed the connection of every earlier leader. It has not if that
   * leader's node is down or cut off.
   */
  boolean earlierLeadersAreGone() {
    return unlessRefused(AMQP.PRECONDITION_FAILED, it -> it.exchangeDelete(holders, true));
  }

  /** Sets the marker, and a binding for {@link #earlierLeadersAreGone} to find. */
  void announce() {
    String whileConnected = connection.call(Channel::queueDeclare).getQueue();
    bindToOwnExchange(whileConnected, holders);
    bindToOwnExchange(queue, queue);
  }

  private void bindToOwnExchange(String bound, String exchange) {
    connection.call(it -> it.exchangeDeclare(exchange, "fanout", false, true, true, Map.of()));
    connection.call(it -> it.queueBind(bound, exchange, ""));
  }

  private String consume() {
    return connection.call(
        channel, it -> it.basicConsume(queue, true, (tag, none) -> {}, tag -> lost = true));
  }

  private void cancel(String consumer) {
    connection.call(
        channel,
        it -> {
          it.basicCancel(consumer);
          return consumer;
        });
  }

  private boolean unlessRefused(int code, AmqpConnection.Call<Object> call) {
    try {
      connection.call(call);
      return true;
    } catch (BrokerException e) {
      if (e.code() == code) {
        return false;
      }
      throw e;
    }
  }
}

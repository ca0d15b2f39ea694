package io.amqprelay.relay.session;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.amqp.BrokerException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A lock that is an empty quorum queue. Nothing is published, so a broker's memory or disk alarm
 * does not affect the lock.
 */
final class QuorumQueueLock implements LeaderLock {
  /**
   * How long the queue outlives its last consumer. The broker refuses any other value for a queue
   * that exists.
   */
  private static final int EXPIRY_MILLIS = 15_000;

  private final AmqpConnection connection;
  private final String queue;
  private final String holders;
  private final Channel channel;
  private @Nullable String pulseConsumer;
  private volatile boolean lost;

  /** The consumers of earlier holders. Those on a dead or silent node count until it is back. */
  private int leftOver;

  QuorumQueueLock(AmqpConnection connection, String installation) {
    this.connection = connection;
    queue = QueueSpec.INTERNAL_PREFIX + "lead:" + installation;
    holders = QueueSpec.INTERNAL_PREFIX + "held:" + installation;
    channel = connection.channel();
  }

  /** Connects. {@code onClose} runs when the connection has closed. */
  static LeaderLock open(Broker broker, String installation, Runnable onClose) {
    AmqpConnection connection = broker.open("election", () -> 0, LeaderElection.HANDOVER);
    try {
      connection.onClose(onClose);
      return new QuorumQueueLock(connection, installation);
    } catch (RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  public void declare() {
    Map<String, Object> arguments = Map.of("x-queue-type", "quorum", "x-expires", EXPIRY_MILLIS);
    if (!unlessRefused(
        AMQP.RESOURCE_LOCKED, it -> it.queueDeclare(queue, true, false, false, arguments))) {
      throw new ServerException(
          "another connection holds "
              + queue
              + " as an exclusive queue, as a relay of 0.1.0 does; stop 0.1.0");
    }
  }

  @Override
  public int consumers() {
    return connection.call(it -> it.queueDeclarePassive(queue)).getConsumerCount();
  }

  @Override
  public boolean tryAcquire(int silent) {
    String consumer = consume();
    if (consumers() == silent + 1) {
      leftOver = silent;
      return true;
    }
    cancel(consumer);
    return false;
  }

  /**
   * Adds a second consumer, or cancels it again. Either needs a majority of the queue's replicas.
   */
  @Override
  public boolean pulse() {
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
   * During a long pause the consumers of a dead node may have gone and a successor's have come,
   * which no count shows. So after a pause the lock is lost if any other relay's consumer is
   * counted.
   */
  @Override
  public boolean renew(Deadline silent) {
    boolean alone = pulse();
    if (silent.passed() && leftOver > 0) {
      lost = true;
    }
    return alone && !lost;
  }

  @Override
  public boolean isLost() {
    return lost || !channel.isOpen();
  }

  @Override
  public boolean earlierLeadersAreGone() {
    return unlessRefused(AMQP.PRECONDITION_FAILED, it -> it.exchangeDelete(holders, true));
  }

  /** Binds a queue that goes with the connection. An exchange with a binding counts as in use. */
  @Override
  public void announce() {
    String whileConnected = connection.call(Channel::queueDeclare).getQueue();
    connection.call(it -> it.exchangeDeclare(holders, "fanout", false, true, true, Map.of()));
    connection.call(it -> it.queueBind(whileConnected, holders, ""));
  }

  @Override
  public boolean isConnected() {
    return connection.isOpen();
  }

  @Override
  public void close() {
    connection.close();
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

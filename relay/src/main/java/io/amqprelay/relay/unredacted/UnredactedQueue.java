package io.amqprelay.relay.unredacted;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.Digest;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.topology.OwnQueue;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The bodies of one rejected database's messages that could not be redacted. It is a quorum queue,
 * made when it is first needed. Each of its messages has the rejected document's id as its {@code
 * message_id}, and no other property of the original.
 */
public record UnredactedQueue(Broker broker, String name) {
  private static final Duration CONFIRM = Duration.ofSeconds(30);

  public static UnredactedQueue of(RelaySettings settings, Broker broker) {
    return new UnredactedQueue(broker, "amqp-relay:unredacted:" + settings.messageDb());
  }

  /**
   * Publishes bodies over a connection of its own, which is opened with the first. Not thread-safe.
   */
  public static final class Publisher {
    private final Supplier<RelaySettings> settings;
    private final Function<RelaySettings, Broker> broker;
    private final AtomicBoolean returned = new AtomicBoolean();
    private @Nullable Opened opened;

    private record Opened(UnredactedQueue queue, AmqpConnection connection, Channel channel) {}

    public Publisher(Supplier<RelaySettings> settings, Function<RelaySettings, Broker> broker) {
      this.settings = settings;
      this.broker = broker;
    }

    /** Returns once the queue has the body, and throws a {@link ServerException} otherwise. */
    public void publish(String rejectedId, byte[] body) {
      RelaySettings now = settings.get();
      UnredactedQueue queue = of(now, broker.apply(now));
      try {
        Opened to =
            opened != null && opened.queue.equals(queue) && opened.channel.isOpen()
                ? opened
                : open(queue);
        BasicProperties properties =
            new BasicProperties.Builder().deliveryMode(2).messageId(rejectedId).build();
        returned.set(false);
        boolean confirmed =
            to.connection.call(
                to.channel,
                it -> {
                  it.basicPublish("", queue.name, true, properties, body);
                  return it.waitForConfirms(CONFIRM.toMillis());
                });
        if (!confirmed || returned.get()) {
          throw new ServerException("the queue " + queue.name + " refuses it, or is gone");
        }
      } catch (RuntimeException e) {
        close();
        throw e;
      }
    }

    private Opened open(UnredactedQueue queue) {
      close();
      AmqpConnection connection = queue.connect();
      try {
        OwnQueue.declare(
            connection, queue.name, Map.of(QueueKind.ARGUMENT, QueueKind.QUORUM.value()));
        Channel channel = connection.channel();
        channel.addReturnListener(message -> returned.set(true));
        connection.call(channel, Channel::confirmSelect);
        opened = new Opened(queue, connection, channel);
        return opened;
      } catch (RuntimeException e) {
        connection.close();
        throw e;
      }
    }

    private void close() {
      if (opened != null) {
        opened.connection.close();
        opened = null;
      }
    }
  }

  /** Gets a body, and returns whether to remove it from the queue. */
  public interface Handler {
    boolean handle(String rejectedId, byte[] body);
  }

  /**
   * Reads the whole queue once, and hands over the first body of each of these ids. Returns the ids
   * that had none.
   *
   * @throws ServerException also if somebody else is reading the queue, and so holds some bodies
   */
  public Set<String> forEach(Set<String> ids, Handler handler) {
    Set<String> missing = new LinkedHashSet<>(ids);
    if (ids.isEmpty()) {
      return missing;
    }
    try (AmqpConnection connection = connect()) {
      lock(connection);
      int waiting =
          connection.queues().find(name).map(AMQP.Queue.DeclareOk::getMessageCount).orElse(0);
      Set<String> removed = new HashSet<>();
      Channel channel = connection.channel();
      GetResponse next =
          waiting == 0 ? null : connection.call(channel, it -> it.basicGet(name, false));
      for (; next != null; next = connection.call(channel, it -> it.basicGet(name, false))) {
        String id = String.valueOf(next.getProps().getMessageId());
        if (missing.remove(id) && handler.handle(id, next.getBody())) {
          removed.add(id);
        }
        long tag = next.getEnvelope().getDeliveryTag();
        if (removed.contains(id)) {
          connection.call(
              channel,
              it -> {
                it.basicAck(tag, false);
                return it;
              });
        }
      }
      connection.close(channel);
      // The queue answers this only after it has taken back what the channel held.
      connection.queues().find(name);
    }
    return missing;
  }

  /** An exclusive queue is the lock, and goes with its connection. */
  private void lock(AmqpConnection connection) {
    String lock = "amqp-relay:unredacted-lock:" + new Digest().add(name).hex(8);
    try {
      connection.call(it -> it.queueDeclare(lock, false, true, false, null));
    } catch (BrokerException e) {
      throw e.code() == AMQP.RESOURCE_LOCKED
          ? new ServerException(
              "another retry or discard is reading the queue " + name + "; try again", e)
          : e;
    }
  }

  private AmqpConnection connect() {
    return broker.open("unredacted bodies", () -> RelaySettings.LARGEST_MESSAGE);
  }
}

package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import com.rabbitmq.client.ShutdownSignalException;
import java.io.IOException;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** A plain AMQP client. It connects on first use, and anew after the connection was lost. */
public final class Amqp implements AutoCloseable {
  public static final BasicProperties PERSISTENT = MessageProperties.MINIMAL_PERSISTENT_BASIC;

  private final ConnectionFactory factory = new ConnectionFactory();
  private final Supplier<String> url;
  private String connectedTo;
  private Connection connection;

  public interface ChannelCall<T> {
    T apply(Channel channel) throws Exception;
  }

  @SuppressWarnings("ArrayRecordComponent") // Messages are sent, never compared.
  public record Message(String routingKey, BasicProperties properties, byte[] body) {
    /** A persistent message with no other property. */
    public static Message of(String routingKey, String body) {
      return new Message(routingKey, PERSISTENT, body.getBytes(UTF_8));
    }

    public Message withId(String id) {
      return new Message(routingKey, properties.builder().messageId(id).build(), body);
    }
  }

  public Amqp(String url) {
    this(() -> url);
  }

  /** A client that moves to another node whenever the URL changes. */
  Amqp(Supplier<String> url) {
    this.url = url;
    factory.setAutomaticRecoveryEnabled(false);
    factory.setMaxInboundMessageBodySize(Integer.MAX_VALUE);
  }

  public synchronized Connection connection() {
    String wanted = url.get();
    if (connection != null && !wanted.equals(connectedTo)) {
      connection.abort(100);
    }
    if (connection == null || !connection.isOpen()) {
      Unchecked.run(() -> factory.setUri(wanted));
      connectedTo = wanted;
      connection = Unchecked.get(factory::newConnection);
    }
    return connection;
  }

  /** Runs a call on a channel of its own, since a refusal closes the channel. */
  public <T> T onChannel(ChannelCall<T> call) {
    return Unchecked.get(
        () -> {
          Channel channel = connection().createChannel();
          try {
            return call.apply(channel);
          } finally {
            channel.abort();
          }
        });
  }

  /** Publishes a persistent message and waits for the broker's confirm. */
  public void publish(String exchange, String routingKey, String body) {
    publish(exchange, Message.of(routingKey, body));
  }

  public void publish(String exchange, Message message) {
    publish(exchange, 1, n -> message);
  }

  /** Publishes messages 0 to {@code count - 1} in order, and waits for all their confirms. */
  public void publish(String exchange, int count, IntFunction<Message> messages) {
    onChannel(
        channel -> {
          channel.confirmSelect();
          for (int n = 0; n < count; n++) {
            var message = messages.apply(n);
            channel.basicPublish(
                exchange, message.routingKey(), message.properties(), message.body());
          }
          channel.waitForConfirmsOrDie(300_000);
          return null;
        });
  }

  /** Deletes a durable topic exchange and declares it again, which drops all its bindings. */
  public void recreateTopicExchange(String exchange) {
    onChannel(
        channel -> {
          channel.exchangeDelete(exchange);
          return channel.exchangeDeclare(exchange, "topic", true);
        });
  }

  /** The messages that are ready; those that a consumer holds unacked are not counted. */
  public int depth(String queue) {
    return onChannel(channel -> channel.queueDeclarePassive(queue)).getMessageCount();
  }

  public int consumers(String queue) {
    return onChannel(channel -> channel.queueDeclarePassive(queue)).getConsumerCount();
  }

  public boolean queueExists(String queue) {
    return unlessMissing(channel -> channel.queueDeclarePassive(queue)).isPresent();
  }

  public boolean exchangeExists(String exchange) {
    return unlessMissing(channel -> channel.exchangeDeclarePassive(exchange)).isPresent();
  }

  private <T> Optional<T> unlessMissing(ChannelCall<T> call) {
    return onChannel(
        channel -> {
          try {
            return Optional.of(call.apply(channel));
          } catch (IOException e) {
            if (e.getCause() instanceof ShutdownSignalException signal
                && signal.getReason() instanceof AMQP.Channel.Close close
                && close.getReplyCode() == AMQP.NOT_FOUND) {
              return Optional.empty();
            }
            throw e;
          }
        });
  }

  @Override
  public synchronized void close() {
    if (connection != null) {
      connection.abort(5_000);
    }
  }
}

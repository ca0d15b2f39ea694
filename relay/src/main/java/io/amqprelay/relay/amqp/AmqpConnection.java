package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ChannelContinuationTimeoutException;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.ServerException;
import java.io.IOException;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeoutException;

/**
 * One connection. Thread-safe; every failure is a {@link BrokerException}.
 *
 * <p>Callbacks run on the thread that reads the socket. One that blocks holds the broker back, and
 * one that waits for the broker's answer on this connection waits for ever. Acking and publishing
 * are fine.
 */
public final class AmqpConnection implements AutoCloseable {
  private static final int CLOSE_MILLIS = 1_000;

  private final Connection connection;
  private final String broker;
  private final Endpoint.Node node;
  private final Deque<Channel> idle = new ConcurrentLinkedDeque<>();
  private final QueueInspector queues = new QueueInspector(this);

  /** Work on a channel. */
  public interface Call<T> {
    T on(Channel channel) throws IOException, TimeoutException, InterruptedException;
  }

  AmqpConnection(Connection connection, String broker, Endpoint.Node node) {
    this.connection = connection;
    this.broker = broker;
    this.node = node;
  }

  public Endpoint.Node node() {
    return node;
  }

  /** What the broker calls itself, such as "RabbitMQ 4.2.5". */
  public String product() {
    Map<String, Object> told = connection.getServerProperties();
    return (told.getOrDefault("product", "an unnamed broker")
            + " "
            + told.getOrDefault("version", ""))
        .strip();
  }

  /** The size of a delivery's body if it was too large and so arrived empty; else 0. */
  public static long skippedBytes(BasicProperties properties) {
    Map<String, Object> headers = properties.getHeaders();
    return headers != null && headers.get(GuardedFrameHandler.SKIPPED) instanceof Long size
        ? size
        : 0;
  }

  /**
   * Runs a declaration or the like on a channel that no other call is using, so that a slow or a
   * refused call affects no other.
   */
  public <T> T call(Call<T> call) {
    Channel channel = idleChannel();
    try {
      return call(channel, call);
    } finally {
      if (channel.isOpen()) {
        idle.push(channel);
      }
    }
  }

  private Channel idleChannel() {
    Channel reused = idle.poll();
    return reused != null && reused.isOpen() ? reused : channel();
  }

  /** Sends a method on a channel of its own, with no timeout and no thread that waits for it. */
  CompletableFuture<Command> callAsync(Method method) {
    Channel channel = idleChannel();
    return call(channel, it -> it.asyncCompletableRpc(method))
        .thenApply(
            answer -> {
              idle.push(channel);
              return answer;
            });
  }

  public QueueInspector queues() {
    return queues;
  }

  /** Like {@link #call(Call)}, for a call that fails if its queue or exchange does not exist. */
  public <T> Optional<T> unlessMissing(Call<T> call) {
    try {
      return Optional.of(call(call));
    } catch (BrokerException e) {
      if (e.isMissing()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Declares a durable exchange; one that exists is used as it is. */
  public void ensureExchange(String name, String type) {
    if (unlessMissing(channel -> channel.exchangeDeclarePassive(name)).isEmpty()) {
      call(channel -> channel.exchangeDeclare(name, type, true));
    }
  }

  /** Runs a call on a channel from {@link #channel}. */
  public <T> T call(Channel channel, Call<T> call) {
    try {
      return call.on(channel);
    } catch (ChannelContinuationTimeoutException e) {
      // The channel cannot be closed or reused while the broker still owes it an answer.
      close();
      throw failure(e);
    } catch (IOException | TimeoutException | ShutdownSignalException e) {
      throw failure(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(e);
    }
  }

  /** A new channel, for the caller to {@link #close(Channel)}. */
  public Channel channel() {
    try {
      Channel channel =
          connection
              .openChannel()
              .orElseThrow(
                  () ->
                      new ServerException(broker + " allows no more channels; raise channel_max"));
      // An ack that crosses a consumer timeout's cancel makes RabbitMQ 4.3 deliver again. With no
      // consumer for that, the client closes the connection. It goes back when the channel closes.
      channel.setDefaultConsumer(new DefaultConsumer(channel));
      return channel;
    } catch (IOException | ShutdownSignalException e) {
      throw failure(e);
    }
  }

  public BrokerException failure(Throwable cause) {
    return BrokerException.of(broker, cause);
  }

  public boolean isOpen() {
    return connection.isOpen();
  }

  /** Throws the reason if it is closed. */
  public void checkOpen() {
    if (!isOpen()) {
      throw failure(connection.getCloseReason());
    }
  }

  /** Runs the action once the connection is closed, for whatever reason. */
  public void onClose(Runnable action) {
    connection.addShutdownListener(reason -> action.run());
  }

  /** Closes a channel, which gives its unacked messages back. Never fails. */
  public void close(Channel channel) {
    try {
      channel.abort();
    } catch (IOException e) {
      close();
    }
  }

  @Override
  public void close() {
    connection.abort(CLOSE_MILLIS);
  }
}

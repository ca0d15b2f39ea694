package io.amqprelay.gateways.publish;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.concurrent.SerialExecutor;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.ReconnectingConnection;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.NackException;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A gateway's messages on their way to the broker, in order. Each is held until it is confirmed,
 * and sent again after a lost connection. Thread-safe.
 */
public final class EventPublisher implements AutoCloseable {
  private static final long BACK_PRESSURE_BYTES = 4 << 20;

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  @SuppressWarnings("ArrayRecordComponent") // Each has its own future, so no two are equal.
  private record Outgoing(
      String exchange,
      String key,
      BasicProperties properties,
      byte[] body,
      CompletableFuture<Void> confirmed) {
    boolean matches(Return returned) {
      return key.equals(returned.getRoutingKey())
          && Objects.equals(properties.getMessageId(), returned.getProperties().getMessageId())
          && Arrays.equals(body, returned.getBody());
    }
  }

  private final Account memory;
  private final SerialExecutor gatewayThread;
  private final ReconnectingConnection broker;
  private final Set<Outgoing> unsent = new LinkedHashSet<>();

  /** By the sequence numbers of the latest connection. */
  private NavigableMap<Long, Outgoing> unconfirmed = new TreeMap<>();

  private CompletableFuture<Void> room = CompletableFuture.completedFuture(null);
  private final CompletableFuture<Void> flushed = new CompletableFuture<>();
  private boolean closed;

  /** {@code prepare} runs on each new connection, before anything is sent on it. */
  public EventPublisher(GatewayContext gateway, Consumer<AmqpConnection> prepare) {
    gatewayThread = gateway.thread();
    memory = gateway.newAccount(MemoryBudget.GATEWAY_PUBLISHES);
    broker = new ReconnectingConnection(gateway.broker(), gateway.label() + " publishing");
    broker.start(() -> true, connection -> connect(connection, prepare));
  }

  /**
   * Behaves as {@link Handle#publish} says.
   *
   * @param refusable whether it fails when there is no memory for it
   */
  public synchronized CompletableFuture<Void> send(
      String exchange, String key, BasicProperties properties, byte[] body, boolean refusable) {
    long heapBytes = AmqpEvents.heapBytes(body, properties.getHeaders());
    if (closed) {
      return CompletableFuture.failedFuture(GatewayErrors.closed());
    } else if (!refusable) {
      memory.add(heapBytes);
    } else if (!memory.tryAcquireAtLeastOne(heapBytes)) {
      return CompletableFuture.failedFuture(
          new ServerException("too many events wait for the broker; try again"));
    }
    if (memory.held() >= BACK_PRESSURE_BYTES && room.isDone()) {
      room = new CompletableFuture<>();
    }
    if (unsent.isEmpty()) {
      broker.wake();
    }
    Outgoing message = new Outgoing(exchange, key, properties, body, new CompletableFuture<>());
    unsent.add(message);
    var unused = message.confirmed.whenComplete((done, failure) -> release(message, heapBytes));
    return message.confirmed;
  }

  private synchronized void release(Outgoing message, long heapBytes) {
    unsent.remove(message);
    memory.release(heapBytes);
    if (memory.held() < BACK_PRESSURE_BYTES && !room.isDone()) {
      gatewayThread.complete(room, null);
      room = CompletableFuture.completedFuture(null);
    }
    if (closed && memory.held() == 0) {
      flushed.complete(null);
    }
  }

  public synchronized CompletableFuture<Void> room() {
    return room.copy();
  }

  private Runnable connect(AmqpConnection connection, Consumer<AmqpConnection> prepare) {
    NavigableMap<Long, Outgoing> sent = requeueUnconfirmed();
    prepare.accept(connection);
    Channel channel = connection.channel();
    connection.call(channel, Channel::confirmSelect);
    channel.addShutdownListener(reason -> broker.wake());
    channel.addReturnListener(returned -> unroutable(sent, returned));
    channel.addConfirmListener(
        (tag, multiple) -> settle(sent, multiple ? 0 : tag, tag, null),
        (tag, multiple) -> settle(sent, multiple ? 0 : tag, tag, new NackException()));
    return () -> {
      try {
        connection.call(channel, this::flush);
      } catch (BrokerException e) {
        // The broker closed the channel without naming the message, and a resend would do the same.
        if (e.code() != 0 && connection.isOpen()) {
          settle(sent, 0, Long.MAX_VALUE, e);
        }
        throw e;
      }
    };
  }

  /** Puts what the last connection left unconfirmed at the head of the unsent messages. */
  private synchronized NavigableMap<Long, Outgoing> requeueUnconfirmed() {
    List<Outgoing> later = List.copyOf(unsent);
    unsent.clear();
    unconfirmed.values().stream()
        .filter(message -> !message.confirmed.isDone())
        .forEach(unsent::add);
    unsent.addAll(later);
    unconfirmed.clear();
    unconfirmed = new TreeMap<>();
    return unconfirmed;
  }

  private Channel flush(Channel channel) throws IOException {
    for (Outgoing next = take(channel); next != null; next = take(channel)) {
      try {
        channel.basicPublish(next.exchange, next.key, true, next.properties, next.body);
      } catch (IllegalArgumentException unwritable) {
        // It has used up a sequence number, so later confirms would not match: reconnect.
        settle(unconfirmed, channel.getNextPublishSeqNo() - 1, Long.MAX_VALUE, unwritable);
        throw unwritable;
      }
    }
    if (!channel.isOpen()) {
      throw new IOException(channel.getCloseReason());
    }
    return channel;
  }

  private synchronized @Nullable Outgoing take(Channel channel) {
    if (unsent.isEmpty() || !channel.isOpen()) {
      return null;
    }
    Outgoing next = unsent.iterator().next();
    unsent.remove(next);
    unconfirmed.put(channel.getNextPublishSeqNo(), next);
    return next;
  }

  /** A return comes before its confirm, and has no sequence number. */
  private synchronized void unroutable(NavigableMap<Long, Outgoing> sent, Return returned) {
    for (Map.Entry<Long, Outgoing> entry : sent.entrySet()) {
      if (entry.getValue().matches(returned)) {
        String cause = "no queue takes it; check the bindings of " + returned.getExchange();
        settle(sent, entry.getKey(), entry.getKey(), new ServerException(cause));
        return;
      }
    }
  }

  private synchronized void settle(
      NavigableMap<Long, Outgoing> sent, long first, long last, @Nullable Throwable failure) {
    Collection<Outgoing> settled = sent.subMap(first, true, last, true).values();
    for (Outgoing message : settled) {
      if (failure == null) {
        gatewayThread.complete(message.confirmed, null);
      } else {
        gatewayThread.fail(message.confirmed, failure);
      }
    }
    settled.clear();
  }

  public @Nullable String error() {
    return broker.error();
  }

  /** Waits briefly for the outstanding confirms, and fails the rest. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      if (memory.held() == 0) {
        flushed.complete(null);
      }
    }
    flushed.completeOnTimeout(null, CLOSE_TIMEOUT.toMillis(), MILLISECONDS).join();
    broker.close();
    synchronized (this) {
      requeueUnconfirmed();
      unsent.forEach(message -> gatewayThread.fail(message.confirmed, GatewayErrors.closed()));
      gatewayThread.fail(room, GatewayErrors.closed());
      memory.close();
    }
  }
}

package io.amqprelay.gateways.host;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.concurrent.SerialExecutor;
import io.amqprelay.relay.server.ServerException;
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
import org.jspecify.annotations.Nullable;

/**
 * A gateway's messages on their way to the broker, in order. Each is held until it is confirmed,
 * and sent again after a lost connection. Thread-safe.
 */
final class Outbox implements AutoCloseable {
  private static final long ROOM = 4 << 20;
  private static final long LIMIT = 64 << 20;
  private static final Duration FLUSH = Duration.ofSeconds(2);

  private static final class Letter {
    final String exchange;
    final String key;
    final BasicProperties properties;
    final byte[] body;
    final CompletableFuture<Void> confirmed = new CompletableFuture<>();

    Letter(String exchange, String key, BasicProperties properties, byte[] body) {
      this.exchange = exchange;
      this.key = key;
      this.properties = properties;
      this.body = body;
    }

    boolean is(Return returned) {
      return key.equals(returned.getRoutingKey())
          && Objects.equals(properties.getMessageId(), returned.getProperties().getMessageId())
          && Arrays.equals(body, returned.getBody());
    }
  }

  private final Bus bus;
  private final SerialExecutor gatewayThread;
  private final Line line;
  private final Set<Letter> unsent = new LinkedHashSet<>();

  /** By the sequence numbers of the latest connection. */
  private NavigableMap<Long, Letter> unconfirmed = new TreeMap<>();

  private CompletableFuture<Void> room = CompletableFuture.completedFuture(null);
  private final CompletableFuture<Void> flushed = new CompletableFuture<>();
  private long held;
  private boolean closed;

  Outbox(String gateway, Bus bus, SerialExecutor gatewayThread) {
    this.bus = bus;
    this.gatewayThread = gatewayThread;
    line = new Line(bus.broker(), "gateway " + gateway + " publishing");
    line.start(() -> true, this::connect);
  }

  /** Behaves as {@link Handle#publish} says. */
  synchronized CompletableFuture<Void> send(
      String exchange, String key, BasicProperties properties, byte[] body) {
    if (closed || held >= LIMIT) {
      return CompletableFuture.failedFuture(
          closed ? Run.closed() : new ServerException("64 MiB wait for the broker; try again"));
    }
    Letter letter = new Letter(exchange, key, properties, body);
    long weight = Events.weight(body, properties.getHeaders());
    held += weight;
    if (held >= ROOM && room.isDone()) {
      room = new CompletableFuture<>();
    }
    if (unsent.isEmpty()) {
      line.wake();
    }
    unsent.add(letter);
    var unused = letter.confirmed.whenComplete((done, failure) -> release(letter, weight));
    return letter.confirmed;
  }

  private synchronized void release(Letter letter, long weight) {
    unsent.remove(letter);
    held -= weight;
    if (held < ROOM && !room.isDone()) {
      gatewayThread.complete(room, null);
      room = CompletableFuture.completedFuture(null);
    }
    if (closed && held == 0) {
      flushed.complete(null);
    }
  }

  synchronized CompletableFuture<Void> room() {
    return room.copy();
  }

  private Runnable connect(AmqpConnection link) {
    NavigableMap<Long, Letter> sent = startOver();
    bus.declareStorage(link);
    // This relay's own subscribers are to get what has waited for the broker's return.
    bus.inbox().awaitInForce();
    Channel channel = link.channel();
    link.call(channel, Channel::confirmSelect);
    channel.addShutdownListener(reason -> line.wake());
    channel.addReturnListener(returned -> unroutable(sent, returned));
    channel.addConfirmListener(
        (tag, multiple) -> settle(sent, multiple ? 0 : tag, tag, null),
        (tag, multiple) ->
            settle(sent, multiple ? 0 : tag, tag, new ServerException("the broker refused it")));
    return () -> {
      try {
        link.call(channel, this::flush);
      } catch (BrokerException e) {
        // The broker does not say which one it objects to, and would object again.
        if (e.code() != 0 && link.isOpen()) {
          settle(sent, 0, Long.MAX_VALUE, e);
        }
        throw e;
      }
    };
  }

  /** Puts what the last connection left unconfirmed first in line. */
  private synchronized NavigableMap<Long, Letter> startOver() {
    List<Letter> later = List.copyOf(unsent);
    unsent.clear();
    unconfirmed.values().stream().filter(letter -> !letter.confirmed.isDone()).forEach(unsent::add);
    unsent.addAll(later);
    unconfirmed.clear();
    unconfirmed = new TreeMap<>();
    return unconfirmed;
  }

  private Channel flush(Channel channel) throws IOException {
    for (Letter next = take(channel); next != null; next = take(channel)) {
      try {
        channel.basicPublish(next.exchange, next.key, true, next.properties, next.body);
      } catch (IllegalArgumentException unwritable) {
        // It has used up a sequence number, so the connection has to go as well.
        settle(unconfirmed, channel.getNextPublishSeqNo() - 1, Long.MAX_VALUE, unwritable);
        throw unwritable;
      }
    }
    if (!channel.isOpen()) {
      throw new IOException(channel.getCloseReason());
    }
    return channel;
  }

  private synchronized @Nullable Letter take(Channel channel) {
    if (unsent.isEmpty() || !channel.isOpen()) {
      return null;
    }
    Letter next = unsent.iterator().next();
    unsent.remove(next);
    unconfirmed.put(channel.getNextPublishSeqNo(), next);
    return next;
  }

  /** A return comes before its confirm, and has no sequence number. */
  private synchronized void unroutable(NavigableMap<Long, Letter> sent, Return returned) {
    sent.entrySet().stream()
        .filter(entry -> entry.getValue().is(returned))
        .map(Map.Entry::getKey)
        .findFirst()
        .ifPresent(
            tag ->
                settle(
                    sent,
                    tag,
                    tag,
                    new ServerException(
                        "no queue takes it; check the bindings of " + returned.getExchange())));
  }

  private synchronized void settle(
      NavigableMap<Long, Letter> sent, long first, long last, @Nullable Throwable failure) {
    Collection<Letter> settled = sent.subMap(first, true, last, true).values();
    for (Letter letter : settled) {
      if (failure == null) {
        gatewayThread.complete(letter.confirmed, null);
      } else {
        gatewayThread.fail(letter.confirmed, failure);
      }
    }
    settled.clear();
  }

  @Nullable String trouble() {
    return line.trouble();
  }

  /** Gives what it holds a moment to be confirmed, and fails the rest. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      if (held == 0) {
        flushed.complete(null);
      }
    }
    flushed.completeOnTimeout(null, FLUSH.toMillis(), MILLISECONDS).join();
    line.close();
    synchronized (this) {
      startOver();
      unsent.forEach(letter -> gatewayThread.fail(letter.confirmed, Run.closed()));
      gatewayThread.fail(room, Run.closed());
    }
  }
}

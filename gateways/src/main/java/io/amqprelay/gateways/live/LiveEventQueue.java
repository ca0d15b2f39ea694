package io.amqprelay.gateways.live;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.amqprelay.client.connect.RebindSchedule;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.ReconnectingConnection;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * The one queue through which a relay's connected subscribers get their events, whichever gateway
 * they use. It is bound to the topics that anyone here wants. Thread-safe.
 */
public final class LiveEventQueue implements AutoCloseable {
  private static final int BIND_WAIT_SECONDS = 10;

  /** The broker deletes the queue of a lost connection once it expires. */
  private static final Map<String, Object> REPLICATED =
      Map.of("x-queue-type", "quorum", "x-expires", 10_000);

  private final boolean onCluster;
  private final String exchange;
  private final ReconnectingConnection broker;
  private final Set<LiveSubscriptions> gateways = new CopyOnWriteArraySet<>();

  /** How many topics, over all gateways, need each binding key. */
  private final Map<String, Integer> topicsByKey = new HashMap<>();

  private final Set<String> changed = new HashSet<>();
  private final List<CompletableFuture<Void>> waiting = new ArrayList<>();
  private boolean closed;

  public LiveEventQueue(Broker server, String exchange) {
    this.exchange = exchange;
    onCluster = server.endpoint().nodes().size() > 1;
    broker = new ReconnectingConnection(server, "gateway subscribers");
    broker.start(this::isNeeded, this::connect);
  }

  private synchronized boolean isNeeded() {
    return !topicsByKey.isEmpty() || !waiting.isEmpty();
  }

  void join(LiveSubscriptions gateway) {
    gateways.add(gateway);
  }

  void leave(LiveSubscriptions gateway) {
    gateways.remove(gateway);
  }

  /** {@code change} is 1 when a gateway starts to need the topic, and -1 when it stops. */
  synchronized void changeInterest(String topic, int change) {
    String key = AmqpEvents.binding(topic);
    topicsByKey.merge(key, change, Integer::sum);
    topicsByKey.remove(key, 0);
    changed.add(key);
    broker.wake();
  }

  /** Completes once all that is wanted now is bound, on a connection that has just answered. */
  synchronized CompletableFuture<Void> bound() {
    if (closed) {
      return CompletableFuture.failedFuture(GatewayErrors.closed());
    }
    CompletableFuture<Void> bound = new CompletableFuture<>();
    waiting.add(bound);
    broker.wake();
    return bound;
  }

  /** Waits for {@link #bound}, but not so long that a fault here would stop publishers. */
  public void awaitBound() {
    if (isNeeded()) {
      bound().completeOnTimeout(null, BIND_WAIT_SECONDS, SECONDS).join();
    }
  }

  private Runnable connect(AmqpConnection connection) {
    connection.ensureExchange(exchange, "topic");
    Channel channel = connection.channel();
    String queue = connection.call(channel, this::declare).getQueue();
    connection.call(
        channel, on -> on.basicConsume(queue, true, this::dispatch, tag -> broker.wake()));
    synchronized (this) {
      changed.addAll(topicsByKey.keySet());
    }
    Set<String> bound = new HashSet<>();
    RebindSchedule<String> rebinds = new RebindSchedule<>(100);
    return () -> {
      bind(connection, queue, bound);
      List<String> due = rebinds.due(bound);
      if (!due.isEmpty()) {
        connection.ensureExchange(exchange, "topic");
        due.forEach(key -> connection.call(on -> on.queueBind(queue, exchange, key)));
      }
    };
  }

  /**
   * An exclusive queue stays bound while its node is down, and the broker then nacks every event
   * that is routed to it. A replicated queue goes on confirming.
   */
  private AMQP.Queue.DeclareOk declare(Channel channel) throws IOException {
    String name = QueueSpec.INTERNAL_PREFIX + "live." + UUID.randomUUID();
    return onCluster
        ? channel.queueDeclare(name, true, false, false, REPLICATED)
        : channel.queueDeclare();
  }

  private void bind(AmqpConnection connection, String queue, Set<String> bound) {
    Map<String, Boolean> changes = new HashMap<>();
    List<CompletableFuture<Void>> answered;
    synchronized (this) {
      changed.forEach(key -> changes.put(key, topicsByKey.containsKey(key)));
      changed.clear();
      answered = List.copyOf(waiting);
    }
    connection.call(channel -> channel.queueDeclarePassive(queue));
    changes.forEach(
        (key, on) -> {
          if (on && bound.add(key)) {
            connection.call(channel -> channel.queueBind(queue, exchange, key));
          } else if (!on && bound.remove(key)) {
            connection.call(channel -> channel.queueUnbind(queue, exchange, key));
          }
        });
    synchronized (this) {
      waiting.subList(0, answered.size()).clear();
    }
    answered.forEach(future -> future.complete(null));
  }

  private void dispatch(String consumerTag, Delivery delivery) {
    String topic = delivery.getEnvelope().getRoutingKey();
    List<LiveSubscriptions> interested =
        gateways.stream().filter(gateway -> gateway.wants(topic)).toList();
    if (interested.isEmpty()) {
      return;
    }
    try {
      if (AmqpConnection.skippedBytes(delivery.getProperties()) > 0) {
        throw new IllegalArgumentException(AmqpEvents.TOO_LARGE);
      }
      Message message = AmqpEvents.read(topic, delivery.getProperties(), delivery.getBody());
      interested.forEach(gateway -> gateway.offer(message));
    } catch (IllegalArgumentException unreadable) {
      interested.forEach(gateway -> gateway.drop(GatewayErrors.reason(unreadable)));
    }
  }

  @Nullable String error() {
    return broker.error();
  }

  @Override
  public void close() {
    List<CompletableFuture<Void>> left;
    synchronized (this) {
      closed = true;
      left = List.copyOf(waiting);
    }
    broker.close();
    left.forEach(future -> future.completeExceptionally(GatewayErrors.closed()));
  }
}

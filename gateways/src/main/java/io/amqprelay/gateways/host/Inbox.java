package io.amqprelay.gateways.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * The one queue through which a relay's connected subscribers get their events, whichever gateway
 * they use. It is bound to the topics that anyone here wants. Thread-safe.
 */
final class Inbox implements AutoCloseable {
  private final String exchange;
  private final Line line;
  private final Set<Receivers> gateways = new CopyOnWriteArraySet<>();

  /** How many topics, over all gateways, need each binding key. */
  private final Map<String, Integer> wanted = new HashMap<>();

  private final Set<String> changed = new HashSet<>();
  private final List<CompletableFuture<Void>> waiting = new ArrayList<>();
  private boolean closed;

  Inbox(Broker broker, String exchange) {
    this.exchange = exchange;
    line = new Line(broker, "gateway subscribers");
    line.start(this::isNeeded, this::connect);
  }

  private synchronized boolean isNeeded() {
    return !wanted.isEmpty() || !waiting.isEmpty();
  }

  void join(Receivers gateway) {
    gateways.add(gateway);
  }

  void leave(Receivers gateway) {
    gateways.remove(gateway);
  }

  /** Counts a gateway's topic in, with 1, or out, with -1. */
  synchronized void want(String topic, int change) {
    String key = Events.binding(topic);
    wanted.merge(key, change, Integer::sum);
    wanted.remove(key, 0);
    changed.add(key);
    line.wake();
  }

  /** Completes once all that is wanted now is bound, on a connection that has just answered. */
  synchronized CompletableFuture<Void> inForce() {
    if (closed) {
      return CompletableFuture.failedFuture(Run.closed());
    }
    CompletableFuture<Void> bound = new CompletableFuture<>();
    waiting.add(bound);
    line.wake();
    return bound;
  }

  /** Waits for {@link #inForce}, but not so long that a fault here would stop publishers. */
  void awaitInForce() {
    if (isNeeded()) {
      inForce().completeOnTimeout(null, Patience.LIMIT.toSeconds(), SECONDS).join();
    }
  }

  private Runnable connect(AmqpConnection link) {
    link.ensureExchange(exchange, "topic");
    Channel channel = link.channel();
    String queue = link.call(channel, Channel::queueDeclare).getQueue();
    link.call(
        channel,
        on ->
            on.basicConsume(
                queue,
                true,
                (tag, arrived) ->
                    arrived(
                        arrived.getEnvelope().getRoutingKey(),
                        arrived.getProperties(),
                        arrived.getBody()),
                cancelled -> line.wake()));
    synchronized (this) {
      changed.addAll(wanted.keySet());
    }
    Set<String> bound = new HashSet<>();
    Rebinding<String> rebinding = new Rebinding<>();
    return () -> {
      bind(link, queue, bound);
      for (String key : rebinding.due(bound)) {
        if (bound.contains(key)) {
          link.ensureExchange(exchange, "topic");
          link.call(on -> on.queueBind(queue, exchange, key));
        }
      }
    };
  }

  private void bind(AmqpConnection link, String queue, Set<String> bound) {
    Map<String, Boolean> changes = new HashMap<>();
    List<CompletableFuture<Void>> served;
    synchronized (this) {
      changed.forEach(key -> changes.put(key, wanted.containsKey(key)));
      changed.clear();
      served = List.copyOf(waiting);
    }
    link.call(channel -> channel.queueDeclarePassive(queue));
    changes.forEach(
        (key, on) -> {
          if (on && bound.add(key)) {
            link.call(channel -> channel.queueBind(queue, exchange, key));
          } else if (!on && bound.remove(key)) {
            link.call(channel -> channel.queueUnbind(queue, exchange, key));
          }
        });
    synchronized (this) {
      waiting.subList(0, served.size()).clear();
    }
    served.forEach(future -> future.complete(null));
  }

  private void arrived(String topic, BasicProperties properties, byte[] body) {
    List<Receivers> takers = gateways.stream().filter(gateway -> gateway.wants(topic)).toList();
    if (takers.isEmpty()) {
      return;
    }
    try {
      if (AmqpConnection.skippedBytes(properties) > 0) {
        throw new IllegalArgumentException("it has over " + (Bus.LARGEST_EVENT >> 20) + " MiB");
      }
      Message message = Events.read(topic, properties, body);
      takers.forEach(gateway -> gateway.offer(message));
    } catch (IllegalArgumentException unfit) {
      takers.forEach(gateway -> gateway.drop(Patience.reason(unfit)));
    }
  }

  @Nullable String trouble() {
    return line.trouble();
  }

  @Override
  public void close() {
    List<CompletableFuture<Void>> left;
    synchronized (this) {
      closed = true;
      left = List.copyOf(waiting);
    }
    line.close();
    left.forEach(future -> future.completeExceptionally(Run.closed()));
  }
}

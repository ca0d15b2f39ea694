package io.amqprelay.gateways.live;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayCounters;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.Message;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One gateway's connected subscribers. Thread-safe; they are called on the gateway's thread. */
public final class LiveSubscriptions implements AutoCloseable {
  private static final Duration REPORT_DROP_FOR = Duration.ofSeconds(10);

  private final LiveEventQueue queue;
  private final GatewayContext gateway;
  private final ErrorState drops;
  private final Map<String, Map<String, Consumer<Message>>> byTopic = new ConcurrentHashMap<>();
  private final Map<String, Set<String>> topicsById = new HashMap<>();
  private final Account memory;
  private volatile Deadline reportUntil = Deadline.now();
  private boolean closed;

  public LiveSubscriptions(GatewayContext gateway, LiveEventQueue queue) {
    this.gateway = gateway;
    this.queue = queue;
    memory = gateway.newAccount(MemoryBudget.LIVE_DELIVERIES);
    drops = new ErrorState(gateway.label());
  }

  public synchronized CompletableFuture<Void> add(
      String topic, String id, Consumer<Message> receiver) {
    if (closed) {
      return CompletableFuture.failedFuture(GatewayErrors.closed());
    }
    queue.join(this);
    if (!byTopic.containsKey(topic)) {
      queue.changeInterest(topic, 1);
    }
    byTopic.computeIfAbsent(topic, first -> new ConcurrentHashMap<>()).put(id, receiver);
    topicsById.computeIfAbsent(id, first -> new HashSet<>()).add(topic);
    return queue.bound().whenCompleteAsync((bound, failure) -> {}, gateway.thread());
  }

  public synchronized void remove(String topic, String id) {
    Map<String, Consumer<Message>> receivers = byTopic.get(topic);
    if (receivers == null || receivers.remove(id) == null) {
      return;
    }
    topicsById.computeIfPresent(id, (same, its) -> its.remove(topic) && its.isEmpty() ? null : its);
    if (receivers.isEmpty()) {
      byTopic.remove(topic);
      queue.changeInterest(topic, -1);
    }
  }

  public synchronized void removeTopic(String topic) {
    byTopic.getOrDefault(topic, Map.of()).keySet().forEach(id -> remove(topic, id));
  }

  public synchronized void removeSubscriber(String id) {
    List.copyOf(topicsById.getOrDefault(id, Set.of())).forEach(topic -> remove(topic, id));
  }

  boolean wants(String topic) {
    return byTopic.containsKey(topic) || byTopic.containsKey(AmqpEvents.EVERY_TOPIC);
  }

  /** Never waits, so that a slow gateway holds up no other. */
  void offer(Message message) {
    long heapBytes = AmqpEvents.heapBytes(message.data(), message.plugin().orElse(null));
    if (!memory.tryAcquireAtLeastOne(heapBytes)) {
      drop("the gateway is too far behind");
      return;
    }
    Executor thread = gateway.thread();
    thread.execute(
        () -> {
          deliver(message.topic(), message);
          deliver(AmqpEvents.EVERY_TOPIC, message);
          memory.release(heapBytes);
        });
  }

  private void deliver(String topic, Message message) {
    for (Consumer<Message> receiver : byTopic.getOrDefault(topic, Map.of()).values()) {
      try {
        receiver.accept(message);
        gateway.counters().add(GatewayCounters.DELIVERED, 1);
      } catch (Throwable failure) {
        drop("its receiver failed: " + GatewayErrors.reason(failure));
      }
    }
  }

  void drop(String cause) {
    gateway.counters().add(GatewayCounters.DROPPED, 1);
    reportUntil = Deadline.in(REPORT_DROP_FOR);
    drops.report("an event was dropped: " + cause);
  }

  /** A drop is reported for a while, since nothing marks the end of its cause. */
  public @Nullable String error() {
    if (reportUntil.passed()) {
      drops.clear();
    }
    String cause = drops.cause();
    return cause != null || byTopic.isEmpty() ? cause : queue.error();
  }

  @Override
  public synchronized void close() {
    closed = true;
    queue.leave(this);
    memory.close();
    byTopic.keySet().forEach(this::removeTopic);
  }
}

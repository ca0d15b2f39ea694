package io.amqprelay.gateways.host;

import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.concurrent.SerialExecutor;
import io.amqprelay.relay.server.ErrorState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One gateway's connected subscribers. Thread-safe; they are called on the gateway's thread. */
final class Receivers implements AutoCloseable {
  private static final long BEHIND = 32 << 20;

  private final Inbox inbox;
  private final SerialExecutor thread;
  private final Counts counts;
  private final ErrorState missed;
  private final Map<String, Map<String, Consumer<Message>>> byTopic = new ConcurrentHashMap<>();
  private final Map<String, Set<String>> topicsById = new HashMap<>();
  private final AtomicLong behind = new AtomicLong();
  private volatile Deadline reportUntil = Deadline.now();
  private boolean closed;

  Receivers(String gateway, Inbox inbox, SerialExecutor thread, Counts counts) {
    this.inbox = inbox;
    this.thread = thread;
    this.counts = counts;
    missed = new ErrorState("gateway " + gateway);
  }

  synchronized CompletableFuture<Void> add(String topic, String id, Consumer<Message> receiver) {
    if (closed) {
      return CompletableFuture.failedFuture(Run.closed());
    }
    inbox.join(this);
    if (!byTopic.containsKey(topic)) {
      inbox.want(topic, 1);
    }
    byTopic.computeIfAbsent(topic, first -> new ConcurrentHashMap<>()).put(id, receiver);
    topicsById.computeIfAbsent(id, first -> new HashSet<>()).add(topic);
    return inbox.inForce().whenCompleteAsync((bound, failure) -> {}, thread);
  }

  synchronized void remove(String topic, String id) {
    Map<String, Consumer<Message>> receivers = byTopic.get(topic);
    if (receivers == null || receivers.remove(id) == null) {
      return;
    }
    topicsById.computeIfPresent(id, (same, its) -> its.remove(topic) && its.isEmpty() ? null : its);
    if (receivers.isEmpty()) {
      byTopic.remove(topic);
      inbox.want(topic, -1);
    }
  }

  synchronized void removeTopic(String topic) {
    byTopic.getOrDefault(topic, Map.of()).keySet().forEach(id -> remove(topic, id));
  }

  synchronized void removeSubscriber(String id) {
    List.copyOf(topicsById.getOrDefault(id, Set.of())).forEach(topic -> remove(topic, id));
  }

  boolean wants(String topic) {
    return byTopic.containsKey(topic) || byTopic.containsKey(Events.EVERY_TOPIC);
  }

  /** Never waits, so that a slow gateway holds up no other. */
  void offer(Message message) {
    if (behind.get() >= BEHIND) {
      drop("the gateway is " + (BEHIND >> 20) + " MiB behind");
      return;
    }
    long weight = Events.weight(message.data(), message.plugin().orElse(null));
    behind.addAndGet(weight);
    thread.execute(
        () -> {
          deliver(message.topic(), message);
          deliver(Events.EVERY_TOPIC, message);
          behind.addAndGet(-weight);
        });
  }

  private void deliver(String topic, Message message) {
    for (Consumer<Message> receiver : byTopic.getOrDefault(topic, Map.of()).values()) {
      try {
        receiver.accept(message);
        counts.add(Counts.DELIVERED, 1);
      } catch (Throwable failure) {
        drop("its receiver failed: " + Patience.reason(failure));
      }
    }
  }

  void drop(String cause) {
    counts.add(Counts.DROPPED, 1);
    reportUntil = Deadline.in(Patience.LIMIT);
    missed.report("an event was dropped: " + cause);
  }

  /** A drop is reported for a while, since nothing marks the end of its cause. */
  @Nullable String trouble() {
    if (reportUntil.passed()) {
      missed.clear();
    }
    String cause = missed.cause();
    return cause != null || byTopic.isEmpty() ? cause : inbox.trouble();
  }

  @Override
  public synchronized void close() {
    closed = true;
    inbox.leave(this);
    byTopic.keySet().forEach(this::removeTopic);
  }
}

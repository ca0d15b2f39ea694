package io.amqprelay.gateways.host;

import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.KeptSubscribers;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Report;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.plugin.Settings;
import io.amqprelay.relay.concurrent.SerialExecutor;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.server.ServerException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handle of one run of a gateway, from its start to its close. Thread-safe. */
final class Run implements Handle, Report, AutoCloseable {
  private final String name;
  private final Bus bus;
  private final ApiKeys keys;
  private final Counts counts;
  private final SerialExecutor thread;
  private final Errands errands;
  private final Outbox outbox;
  private final Receivers receivers;
  private final Kept kept;
  private final ErrorState waiting;
  private final AtomicInteger clients = new AtomicInteger();
  private volatile @Nullable Courier courier;
  private volatile @Nullable String failure;

  Run(String name, Bus bus, ApiKeys keys, Counts counts) {
    this.name = name;
    this.bus = bus;
    this.keys = keys;
    this.counts = counts;
    thread = new SerialExecutor("gateway-" + name);
    errands = new Errands(thread);
    outbox = new Outbox(name, bus, thread);
    receivers = new Receivers(name, bus.inbox(), thread, counts);
    kept = new Kept(name, bus, errands, outbox);
    waiting = new ErrorState("gateway " + name);
  }

  static ServerException closed() {
    return new ServerException("the gateway has been closed");
  }

  /** Starts the deliveries to its kept subscribers. */
  void deliverTo(Running running) {
    courier = new Courier(name, bus, new Attempts(running, thread, outbox, kept, counts));
  }

  /** Why it cannot go on; null while it can. */
  @Nullable String failure() {
    return thread.interruptIfStuck(Patience.LIMIT)
        ? "it held up its thread for over " + Patience.LIMIT.toSeconds() + " s"
        : failure;
  }

  /** What is wrong that may mend; null if nothing is. */
  @Nullable String waitsFor() {
    Courier deliveries = courier;
    return Stream.of(
            waiting.cause(),
            outbox.trouble(),
            receivers.trouble(),
            deliveries == null ? null : deliveries.trouble())
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  int clients() {
    return clients.get();
  }

  @Override
  public CompletableFuture<Void> publish(Message message) {
    if (Events.isTooLarge(message)) {
      return Events.refuseAsTooLarge();
    }
    CompletableFuture<Void> confirmed =
        outbox.send(
            bus.exchange(), message.topic(), Events.properties(message).build(), message.data());
    var unused = confirmed.thenRun(() -> counts.add(Counts.PUBLISHED, 1));
    return confirmed;
  }

  @Override
  public CompletableFuture<Void> room() {
    return outbox.room();
  }

  @Override
  public CompletableFuture<Void> subscribe(String topic, String id, Consumer<Message> receiver) {
    return receivers.add(Message.checkTopic(topic), id, receiver);
  }

  @Override
  public CompletableFuture<Void> subscribeToAll(String id, Consumer<Message> receiver) {
    return receivers.add(Events.EVERY_TOPIC, id, receiver);
  }

  @Override
  public void unsubscribe(String topic, String id) {
    receivers.remove(Message.checkTopic(topic), id);
  }

  @Override
  public void unsubscribeAll(String topic) {
    receivers.removeTopic(Message.checkTopic(topic));
  }

  @Override
  public void disconnect(String id) {
    receivers.removeSubscriber(id);
  }

  @Override
  public boolean allows(@Nullable String key, String right) {
    return keys.rights(key).stream().anyMatch(granted -> granted.word().equals(right));
  }

  @Override
  public KeptSubscribers kept() {
    return kept;
  }

  @Override
  public Settings settings() {
    return new StoredSettings(
        bus.relay().installation().configDb(), "setting:" + name + ":", errands);
  }

  @Override
  public Report report() {
    return this;
  }

  @Override
  public void clients(int change) {
    clients.addAndGet(change);
  }

  @Override
  public void count(String counter, long amount) {
    counts.add(counter, amount);
  }

  @Override
  public void waiting(String reason) {
    waiting.report(Patience.line(reason));
  }

  @Override
  public void running() {
    waiting.clear();
  }

  @Override
  public void failed(String reason) {
    failure = Patience.line(reason);
  }

  /** Comes before the gateway's own close, so that it is handed nothing while it closes. */
  void endDeliveries() {
    Courier deliveries = courier;
    if (deliveries != null) {
      deliveries.close();
    }
  }

  @Override
  public void close() {
    errands.close();
    outbox.close();
    receivers.close();
  }
}

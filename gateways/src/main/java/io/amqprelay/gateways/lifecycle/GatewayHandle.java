package io.amqprelay.gateways.lifecycle;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.DeliveryProgress;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayCounters;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.durable.BlockingCalls;
import io.amqprelay.gateways.durable.DeliveryDispatcher;
import io.amqprelay.gateways.durable.DurableSubscriptions;
import io.amqprelay.gateways.durable.StoredSettings;
import io.amqprelay.gateways.durable.SubscriptionConsumer;
import io.amqprelay.gateways.durable.SubscriptionRegistry;
import io.amqprelay.gateways.live.LiveSubscriptions;
import io.amqprelay.gateways.plugin.KeptSubscribers;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Report;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.plugin.Settings;
import io.amqprelay.gateways.publish.EventPublisher;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handle of a gateway, from its start to its close. Thread-safe. */
final class GatewayHandle implements BuiltInHandle, Report, AutoCloseable {
  private final GatewayContext gateway;
  private final SubscriptionRegistry registry;
  private final ApiKeys keys;
  private final BlockingCalls calls;
  private final EventPublisher publisher;
  private final LiveSubscriptions live;
  private final DurableSubscriptions durable;
  private final ErrorState waiting;
  private final List<Account> accounts = new CopyOnWriteArrayList<>();
  private final AtomicInteger clients = new AtomicInteger();
  private volatile @Nullable SubscriptionConsumer consumer;
  private volatile @Nullable String failure;
  private volatile @Nullable String address;

  GatewayHandle(GatewayContext gateway, EventExchange exchange, ApiKeys keys) {
    this.gateway = gateway;
    this.keys = keys;
    registry = exchange.registry();
    calls = new BlockingCalls(gateway.thread());
    publisher = new EventPublisher(gateway, exchange::prepareForPublishing);
    live = new LiveSubscriptions(gateway, exchange.liveQueue());
    durable = new DurableSubscriptions(gateway, registry, calls, publisher);
    waiting = new ErrorState(gateway.label());
  }

  /** Starts the deliveries to its durable subscriptions. */
  void deliverTo(Running running) {
    var dispatcher = new DeliveryDispatcher(gateway, running, publisher, durable);
    consumer = new SubscriptionConsumer(registry, dispatcher);
  }

  /** Why it cannot go on; null while it can. */
  @Nullable String failure() {
    return gateway.thread().interruptIfStuck(PluginTimeouts.LIMIT)
        ? "it held up its thread for over " + PluginTimeouts.LIMIT.toSeconds() + " s"
        : failure;
  }

  /** A fault that it can recover from without a restart; null if there is none. */
  @Nullable String waitingReason() {
    SubscriptionConsumer deliveries = consumer;
    return Stream.of(
            waiting.cause(),
            publisher.error(),
            live.error(),
            deliveries == null ? null : deliveries.error())
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  int clients() {
    return clients.get();
  }

  @Override
  public CompletableFuture<Void> publish(Message message) {
    return AmqpEvents.sendIfFits(message, () -> send(message, true));
  }

  @Override
  public CompletableFuture<Void> publishReceived(Message message) {
    return AmqpEvents.sendIfFits(message, () -> send(message, false));
  }

  private CompletableFuture<Void> send(Message message, boolean refusable) {
    var properties = AmqpEvents.properties(message).build();
    var confirmed =
        publisher.send(gateway.exchange(), message.topic(), properties, message.data(), refusable);
    var unused = confirmed.thenRun(() -> count(GatewayCounters.PUBLISHED, 1));
    return confirmed;
  }

  @Override
  public Account newAccount(MemoryBudget budget) {
    Account account = gateway.newAccount(budget);
    accounts.add(account);
    return account;
  }

  @Override
  public CompletableFuture<Void> room() {
    return publisher.room();
  }

  @Override
  public CompletableFuture<Void> subscribe(String topic, String id, Consumer<Message> receiver) {
    return live.add(Message.checkTopic(topic), id, receiver);
  }

  @Override
  public CompletableFuture<Void> subscribeToAll(String id, Consumer<Message> receiver) {
    return live.add(AmqpEvents.EVERY_TOPIC, id, receiver);
  }

  @Override
  public void unsubscribe(String topic, String id) {
    live.remove(Message.checkTopic(topic), id);
  }

  @Override
  public void unsubscribeAll(String topic) {
    live.removeTopic(Message.checkTopic(topic));
  }

  @Override
  public void disconnect(String id) {
    live.removeSubscriber(id);
  }

  @Override
  public boolean allows(@Nullable String key, String right) {
    return keys.rights(key).stream().anyMatch(granted -> granted.word().equals(right));
  }

  @Override
  public CompletableFuture<Void> replay(Message message, JsonNode stored) {
    return durable.replayStored(message, stored);
  }

  @Override
  public DeliveryProgress deliveryProgress() {
    return durable.progress();
  }

  @Override
  public KeptSubscribers kept() {
    return durable;
  }

  @Override
  public Settings settings() {
    return new StoredSettings(gateway.configDb(), "setting:" + gateway.name() + ":", calls);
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
    gateway.counters().add(counter, amount);
  }

  @Override
  public void waiting(String reason) {
    waiting.report(GatewayErrors.oneLine(reason));
  }

  @Override
  public void address(String address) {
    this.address = GatewayErrors.oneLine(address);
  }

  @Nullable String reportedAddress() {
    return address;
  }

  @Override
  public void running() {
    waiting.clear();
  }

  @Override
  public void failed(String reason) {
    failure = GatewayErrors.oneLine(reason);
  }

  /** Comes before the gateway's own close, so that it is handed nothing while it closes. */
  void endDeliveries() {
    SubscriptionConsumer deliveries = consumer;
    if (deliveries != null) {
      deliveries.close();
    }
  }

  @Override
  public void close() {
    calls.close();
    publisher.close();
    live.close();
    accounts.forEach(Account::close);
  }
}

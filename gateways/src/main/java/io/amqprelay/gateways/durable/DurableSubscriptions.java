package io.amqprelay.gateways.durable;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.DeliveryProgress;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.KeptSubscribers;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Subscription;
import io.amqprelay.gateways.publish.EventPublisher;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates and ends one gateway's durable subscriptions. Thread-safe. */
public final class DurableSubscriptions implements KeptSubscribers {
  private static final Logger log = LoggerFactory.getLogger(DurableSubscriptions.class);
  private static final Duration RECORD_FAILURE_EVERY = Duration.ofMinutes(1);
  private static final long REPLAY_BATCH_BYTES = 1 << 20;

  private final GatewayContext gateway;
  private final SubscriptionRegistry registry;
  private final Database db;
  private final BlockingCalls calls;
  private final EventPublisher publisher;
  private final LastSuccesses successes;
  private final Set<String> beingRecorded = ConcurrentHashMap.newKeySet();

  public DurableSubscriptions(
      GatewayContext gateway,
      SubscriptionRegistry registry,
      BlockingCalls calls,
      EventPublisher publisher) {
    this.gateway = gateway;
    this.registry = registry;
    this.db = gateway.configDb();
    this.calls = calls;
    this.publisher = publisher;
    this.successes = new LastSuccesses(db, gateway.name(), calls, registry::hasEnded);
  }

  @Override
  public CompletableFuture<Void> subscribe(String topic, String id, JsonNode data) {
    String documentId = documentId(topic, id);
    JsonNode copy = data.deepCopy();
    return calls.run(
        () -> {
          // Connecting comes first, so that nothing is saved while the broker is away.
          try (AmqpConnection connection = connect("subscribing")) {
            resolveConflicts(documentId);
            var json =
                db.update(documentId, old -> SubscriptionDocument.write(old, topic, id, copy));
            SubscriptionDocument saved = SubscriptionDocument.read(json);
            registry.put(saved);
            SubscriptionQueues.declare(connection, gateway, saved);
          }
        });
  }

  /** Comes before a write, which would otherwise build on what a lone copy has. */
  private void resolveConflicts(String documentId) {
    if (db.isReplicated()) {
      SubscriptionConflicts.resolve(db, documentId);
    }
  }

  @Override
  public CompletableFuture<Boolean> unsubscribe(String topic, String id) {
    String documentId = documentId(topic, id);
    return calls.call(() -> end(documentId));
  }

  @Override
  public CompletableFuture<Integer> unsubscribeAll(String topic) {
    Message.checkTopic(topic);
    return calls.call(
        () -> {
          // The list comes from one copy, which may lack what this relay has seen.
          List<String> documentIds =
              Stream.concat(saved().stream(), registry.of(gateway.name()).stream())
                  .filter(subscription -> subscription.topic().equals(topic))
                  .map(SubscriptionDocument::documentId)
                  .distinct()
                  .toList();
          int ended = 0;
          for (String documentId : documentIds) {
            ended += end(documentId) ? 1 : 0;
          }
          return ended;
        });
  }

  /** Deletes the queue first, since a queue without a document would fill unnoticed. */
  private boolean end(String documentId) {
    List<SubscriptionDocument> ending = new ArrayList<>();
    try (AmqpConnection connection = connect("subscribing")) {
      boolean existed =
          GatewayDocuments.delete(
              db,
              documentId,
              document -> {
                SubscriptionDocument branch = SubscriptionDocument.read(document);
                ending.add(branch);
                branch.tokens().forEach(token -> SubscriptionQueues.delete(connection, token));
                return SubscriptionConflicts.deletionOf(branch);
              });
      ending.forEach(registry::end);
      return existed;
    }
  }

  @Override
  public CompletableFuture<List<Subscription>> list() {
    return calls.call(() -> List.copyOf(saved()));
  }

  /** See {@link BuiltInHandle#deliveryProgress}. */
  public DeliveryProgress progress() {
    Map<String, Instant> times = successes.read();
    try (AmqpConnection connection = connect("counting")) {
      List<DeliveryProgress.OfSubscription> all = new ArrayList<>();
      for (SubscriptionDocument each : saved()) {
        long queued = SubscriptionQueues.queued(connection, each);
        all.add(
            new DeliveryProgress.OfSubscription(
                each.topic(), each.id(), queued, times.get(each.token())));
      }
      return new DeliveryProgress(all, SubscriptionQueues.delayed(connection));
    }
  }

  private List<SubscriptionDocument> saved() {
    String prefix = SubscriptionDocument.prefix(gateway.name());
    return GatewayDocuments.withPrefix(db, prefix).stream()
        .map(SubscriptionDocument::read)
        .toList();
  }

  @Override
  public CompletableFuture<Void> replay(Message message, Instant received) {
    return replay(message, received, null);
  }

  /** See {@link BuiltInHandle#replay}. */
  public CompletableFuture<Void> replayStored(Message message, JsonNode stored) {
    return replay(
        message,
        Instant.parse(stored.path("received").asText()),
        EventOrigin.of(stored.path("exchange").asText(), stored.path("properties")));
  }

  private CompletableFuture<Void> replay(
      Message message, Instant received, @Nullable JsonNode origin) {
    return AmqpEvents.sendIfFits(
        message,
        () -> registry.loaded().thenCompose(loaded -> sendToEach(message, received, origin)));
  }

  /** Sends in batches, since the publisher's memory limit counts the body once for each copy. */
  private CompletableFuture<Void> sendToEach(
      Message message, Instant received, @Nullable JsonNode origin) {
    long heapBytes = AmqpEvents.heapBytes(message.data(), message.plugin().orElse(null));
    List<CompletableFuture<Void>> batch = new ArrayList<>();
    CompletableFuture<Void> previous = CompletableFuture.completedFuture(null);
    for (SubscriptionDocument subscription : registry.of(gateway.name())) {
      if (subscription.topic().equals(message.topic())) {
        RetryState first = RetryState.first(UUID.randomUUID().toString(), received, Instant.now());
        BasicProperties properties =
            EventOrigin.addTo(first.addTo(AmqpEvents.properties(message).build()), origin);
        String key = SubscriptionQueues.key(0, subscription.token());
        if (batch.size() * heapBytes >= REPLAY_BATCH_BYTES) {
          previous = CompletableFuture.allOf(batch.toArray(CompletableFuture[]::new));
          batch.clear();
        }
        batch.add(
            previous.thenCompose(
                sent ->
                    publisher.send(SubscriptionQueues.DUE, key, properties, message.data(), true)));
      }
    }
    return CompletableFuture.allOf(batch.toArray(CompletableFuture[]::new));
  }

  /** Logs and saves a failure, unless one was saved within the last minute. */
  void recordFailure(SubscriptionDocument subscription, String reason, Instant now) {
    Instant recent = now.minus(RECORD_FAILURE_EVERY);
    if (subscription.lastFailure().filter(last -> last.at().isAfter(recent)).isEmpty()) {
      record(
          subscription,
          document -> SubscriptionDocument.withFailure(document, now, reason),
          () -> log.warn("{}: {}: {}", gateway.label(), describe(subscription), reason));
    }
  }

  /** Only the first success after a failure changes the subscription's document. */
  void recordSuccess(SubscriptionDocument subscription, Instant now) {
    successes.record(subscription.token(), now);
    if (subscription.lastFailure().isPresent() && subscription.recovered().isEmpty()) {
      record(subscription, document -> SubscriptionDocument.withRecovery(document, now), () -> {});
    }
  }

  /** Changes the document in the background, unless it has changed or is being changed. */
  private void record(
      SubscriptionDocument subscription, UnaryOperator<ObjectNode> change, Runnable whenSaved) {
    if (beingRecorded.add(subscription.token())) {
      var unused =
          calls
              .run(() -> saveIfUnchanged(subscription, change, whenSaved))
              .whenComplete((done, failure) -> beingRecorded.remove(subscription.token()));
    }
  }

  private void saveIfUnchanged(
      SubscriptionDocument subscription, UnaryOperator<ObjectNode> change, Runnable whenSaved) {
    resolveConflicts(subscription.documentId());
    ObjectNode document = db.read(subscription.documentId());
    if (document != null && Revisions.of(document).equals(subscription.revision())) {
      db.write(change.apply(document));
      registry.put(SubscriptionDocument.read(document));
      whenSaved.run();
    }
  }

  /** Completes once that is saved. A subscription that was made again meanwhile is left alone. */
  CompletableFuture<Void> disable(SubscriptionDocument subscription, String reason) {
    return calls.run(
        () -> {
          while (true) {
            try {
              saveDisabled(subscription, reason + "; disabled until it subscribes again");
              return;
            } catch (CouchException e) {
              if (!e.isConflict()) {
                throw e;
              }
            }
          }
        });
  }

  private void saveDisabled(SubscriptionDocument subscription, String reason) {
    resolveConflicts(subscription.documentId());
    ObjectNode document = db.read(subscription.documentId());
    if (document == null) {
      return;
    }
    SubscriptionDocument saved = SubscriptionDocument.read(document);
    if (!saved.disabled()
        && saved.token().equals(subscription.token())
        && saved.data().equals(subscription.data())) {
      db.write(
          SubscriptionDocument.withFailure(document, Instant.now(), reason).put("disabled", true));
      log.warn("{}: {}: {}", gateway.label(), describe(subscription), reason);
    }
    registry.put(SubscriptionDocument.read(document));
  }

  /** Completes once the rejected database has the message. */
  CompletableFuture<Void> reject(PendingDelivery delivery, String reason) {
    String cause = describe(delivery.subscription()) + ": " + reason;
    Rejection rejection = Rejection.undelivered(delivery.toReceivedMessage(gateway), cause);
    Relay relay = gateway.relay();
    return calls.run(
        () -> relay.installation().rejected(requireNonNull(relay.config())).add(rejection));
  }

  private static String describe(Subscription subscription) {
    return GatewayErrors.oneLine(
        "not delivered to " + subscription.id() + " for " + subscription.topic());
  }

  private String documentId(String topic, String id) {
    return SubscriptionDocument.documentId(
        gateway.name(), Message.checkTopic(topic), Message.checkName("a subscriber's id", id));
  }

  private AmqpConnection connect(String purpose) {
    return gateway.broker().open(gateway.label() + " " + purpose, () -> AmqpEvents.MAX_BYTES);
  }
}

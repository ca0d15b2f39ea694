package io.amqprelay.gateways.host;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.gateways.plugin.KeptSubscribers;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Subscription;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.relay.rejected.Rejection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes and ends one gateway's kept subscriptions. Thread-safe. */
final class Kept implements KeptSubscribers {
  private static final Logger log = LoggerFactory.getLogger(Kept.class);
  private static final Duration NOTE_EVERY = Duration.ofMinutes(1);

  private final String gateway;
  private final Bus bus;
  private final Database db;
  private final Errands errands;
  private final Outbox outbox;
  private final Set<String> beingNoted = ConcurrentHashMap.newKeySet();

  Kept(String gateway, Bus bus, Errands errands, Outbox outbox) {
    this.gateway = gateway;
    this.bus = bus;
    this.db = bus.relay().installation().configDb();
    this.errands = errands;
    this.outbox = outbox;
  }

  @Override
  public CompletableFuture<Void> subscribe(String topic, String id, JsonNode data) {
    String documentId = documentId(topic, id);
    JsonNode copy = data.deepCopy();
    return errands.run(
        () -> {
          // Connecting comes first, so that nothing is saved while the broker is away.
          try (AmqpConnection link = connect()) {
            Subscriber saved =
                Subscriber.read(
                    db.update(documentId, old -> Subscriber.write(old, topic, id, copy)));
            bus.roster().put(saved);
            Queues.declare(link, bus.exchange(), saved);
          }
        });
  }

  @Override
  public CompletableFuture<Boolean> unsubscribe(String topic, String id) {
    String documentId = documentId(topic, id);
    return errands.call(() -> end(documentId));
  }

  @Override
  public CompletableFuture<Integer> unsubscribeAll(String topic) {
    Message.checkTopic(topic);
    return errands.call(
        () -> {
          int ended = 0;
          for (Subscriber subscriber : saved()) {
            ended += subscriber.topic().equals(topic) && end(subscriber.documentId()) ? 1 : 0;
          }
          return ended;
        });
  }

  /** The queue goes first: one without a document would fill for ever, and nobody would know. */
  private boolean end(String documentId) {
    List<Subscriber> ending = new ArrayList<>();
    try (AmqpConnection link = connect()) {
      boolean existed =
          Records.delete(
              db,
              documentId,
              document -> {
                ending.add(Subscriber.read(document));
                Queues.delete(link, Subscriber.read(document).token());
              });
      ending.forEach(bus.roster()::end);
      return existed;
    }
  }

  @Override
  public CompletableFuture<List<Subscription>> list() {
    return errands.call(() -> List.copyOf(saved()));
  }

  private List<Subscriber> saved() {
    List<Subscriber> all = new ArrayList<>();
    Records.each(db, Subscriber.prefix(gateway), document -> all.add(Subscriber.read(document)));
    return all;
  }

  @Override
  public CompletableFuture<Void> replay(Message message, Instant received) {
    if (Events.isTooLarge(message)) {
      return Events.refuseAsTooLarge();
    }
    return bus.roster().loaded().thenCompose(loaded -> sendToEach(message, received));
  }

  /** A large one goes in turns, since the outbox counts the body once for each subscriber. */
  private CompletableFuture<Void> sendToEach(Message message, Instant received) {
    List<CompletableFuture<Void>> confirms = new ArrayList<>();
    CompletableFuture<?> turn = CompletableFuture.completedFuture(null);
    for (Subscriber subscriber : bus.roster().of(gateway)) {
      if (subscriber.topic().equals(message.topic())) {
        BasicProperties properties =
            Progress.first(UUID.randomUUID().toString(), received, Instant.now())
                .onto(Events.properties(message).build());
        String key = Queues.key(0, subscriber.token());
        CompletableFuture<Void> confirmed =
            turn.thenCompose(before -> outbox.send(Queues.DUE, key, properties, message.data()));
        confirms.add(confirmed);
        turn = message.data().length > Attempts.SMALL ? confirmed : turn;
      }
    }
    return CompletableFuture.allOf(confirms.toArray(CompletableFuture[]::new));
  }

  /** Logs and saves a failure, unless one was saved within the last minute. */
  void noteFailure(Subscriber subscriber, String reason, Instant now) {
    Instant recent = now.minus(NOTE_EVERY);
    if (subscriber.lastFailure().filter(last -> last.at().isAfter(recent)).isPresent()
        || !beingNoted.add(subscriber.token())) {
      return;
    }
    var unused =
        errands
            .run(
                () -> {
                  ObjectNode document = db.read(subscriber.documentId());
                  if (document != null && Subscriber.revision(document) == subscriber.revision()) {
                    db.write(Subscriber.withFailure(document, now, reason));
                    bus.roster().put(Subscriber.read(document));
                    log.warn("gateway {}: {}: {}", gateway, describe(subscriber), reason);
                  }
                })
            .whenComplete((done, failure) -> beingNoted.remove(subscriber.token()));
  }

  /** Completes once the rejected database has the message. */
  CompletableFuture<Void> reject(Parcel parcel, String reason) {
    String cause = describe(parcel.subscription()) + ": " + reason;
    Rejection rejection = Rejection.undelivered(parcel.receipt(gateway, bus.exchange()), cause);
    Relay relay = bus.relay();
    return errands.run(
        () ->
            new RejectedMessages(relay.installation().couch(), requireNonNull(relay.config()))
                .add(rejection));
  }

  private static String describe(Subscription subscriber) {
    return Patience.line("not delivered to " + subscriber.id() + " for " + subscriber.topic());
  }

  private String documentId(String topic, String id) {
    return Subscriber.documentId(
        gateway, Message.checkTopic(topic), Message.checkName("a subscriber's id", id));
  }

  private AmqpConnection connect() {
    return bus.broker().open("gateway " + gateway + " subscribing", () -> Bus.LARGEST_EVENT);
  }
}

package io.amqprelay.relay.rejected;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Config;
import io.amqprelay.message.body.BodyPreview;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.document.Attachments;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.document.StoredBody;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.rejected.RetryOutcome.Kind;
import io.amqprelay.relay.unredacted.UnredactedQueue;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.ErasureRequest;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.open.MessageStores;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An installation's rejected database. Thread-safe; its methods throw {@link CouchException}. */
public final class RejectedMessages {
  private static final int PAGE = 1000;

  private final Supplier<Broker> broker;
  private final RejectedRetry retries;
  private final Config config;
  private final Database db;
  private final Appender appender;
  private final DescriptorSet.Source descriptors;

  /**
   * Some rejected documents, in the order of their ids.
   *
   * @param next the {@code after} of the following page; null at the end
   */
  public record Page(List<JsonNode> documents, @Nullable String next) {}

  public RejectedMessages(
      CouchClient couch,
      MessageStores stores,
      Config config,
      DescriptorSet.Source descriptors,
      Supplier<Broker> broker) {
    this.broker = broker;
    retries = new RejectedRetry(stores, config, descriptors);

    this.config = config;
    this.descriptors = descriptors;
    db = couch.database(Rejection.databaseFor(config.settings().messageDb()));
    appender = stores.plainAppender(db.name(), Appender.Observer.NONE);
  }

  public Page page(@Nullable String after, int limit) {
    List<JsonNode> found = new ArrayList<>();
    try {
      found.addAll(db.queries().documents(after == null ? null : after + "\0", limit + 1));
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      }
    }
    String next = found.size() > limit ? found.get(limit - 1).path("_id").asText() : null;
    return new Page(
        found.stream().limit(limit).filter(RejectedMessages::isRejection).toList(), next);
  }

  /** How many messages wait here. */
  public long count() {
    try {
      long all =
          db.queries()
              .query("_all_docs", Map.of("limit", "0"), null, row -> {})
              .path("total_rows")
              .asLong();
      List<JsonNode> designs = new ArrayList<>();
      db.queries().query("_design_docs", Map.of(), null, designs::add);
      return all - designs.size();
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return 0;
      }
      throw e;
    }
  }

  /** Null if there is no such rejected message. */
  public @Nullable JsonNode read(String id) {
    try {
      JsonNode document = id.isEmpty() || id.startsWith("_") ? null : db.read(id);
      return document != null && isRejection(document) ? document : null;
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  /** A rejected message with the way to its body; null if there is none. */
  public @Nullable StoredMessage message(String id) {
    JsonNode document = read(id);
    return document == null ? null : new StoredMessage(document, db);
  }

  /**
   * A copy of the document with all its properties, and with the start of its body, unpacked and
   * decoded, if that was kept.
   */
  public JsonNode withBody(JsonNode document) {
    Attachments attachments = new StoredMessage(document, db).attachments();
    ObjectNode copy = document.deepCopy();
    copy.set("properties", Rejection.properties(document, attachments));
    BodyText text = new StoredBody(copy, attachments).text();
    return text == null ? copy : copy.setAll(BodyPreview.of(text));
  }

  /**
   * The body of a message that {@code drop} could not redact; null if the broker does not have it.
   */
  public byte @Nullable [] unredactedBody(String id) {
    List<byte[]> found = new ArrayList<>();
    unredacted().forEach(Set.of(id), (same, body) -> !found.add(body));
    return found.isEmpty() ? null : found.get(0);
  }

  /** Removes these messages' bodies from the broker, and leaves their documents. */
  private void discardUnredactedBodies(Set<String> ids) {
    if (!ids.isEmpty()) {
      unredacted().forEach(ids, (id, body) -> true);
    }
  }

  /** The rejected messages that an erasure of this selection from a store covers. */
  public ErasureRequest.Rejected selectedFor(String store, Selection selection) {
    RejectedSelection selected = new RejectedSelection(selection, store, config, descriptors);
    return new ErasureRequest.Rejected() {
      @Override
      public String database() {
        return db.name();
      }

      @Override
      public Verdict judge(StoredMessage rejected) {
        return selected.judge(rejected);
      }

      @Override
      public void discardOutside() {
        discardUnredactedBodies(
            all(null)
                .filter(document -> Alterations.read(document).bodyInBroker())
                .map(document -> new StoredMessage(document, db))
                .filter(it -> selected.judge(it).matches())
                .map(StoredMessage::id)
                .collect(Collectors.toSet()));
      }
    };
  }

  private UnredactedQueue unredacted() {
    return UnredactedQueue.of(config.settings(), broker.get());
  }

  /** All rejected messages after an id, or from the start, read a page at a time. */
  public Stream<JsonNode> all(@Nullable String after) {
    return Stream.iterate(
            page(after, PAGE),
            Objects::nonNull,
            last -> last.next() == null ? null : page(last.next(), PAGE))
        .flatMap(page -> page.documents().stream());
  }

  private static boolean isRejection(JsonNode document) {
    return document.has("reason")
        && (document.path("_attachments").has("body") || Alterations.read(document).bodyLeftOut());
  }

  /** Sets a message aside, and returns once CouchDB holds it. */
  public void add(Rejection rejection) {
    AppendOutcome outcome =
        appender
            .appendOrThrow(
                List.of(new NewMessage(rejection.document(), rejection.received().seq(), false)))
            .get(0);
    if (!outcome.isStored()) {
      throw new ServerException("CouchDB did not write to " + db.name() + ": " + outcome.reason());
    }
  }

  /**
   * Stores rejected messages under their first {@code seq}, and only then removes each from here.
   * If one is refused again, the new reason is saved. Those whose bodies wait in the broker go
   * last.
   */
  public void retry(Stream<JsonNode> documents, Consumer<RetryOutcome> outcomes) {
    Set<String> inBroker =
        forEachWithBodyHere(documents, document -> outcomes.accept(retry(document, null)));
    if (inBroker.isEmpty()) {
      return;
    }
    UnredactedQueue queue = unredacted();
    List<JsonNode> stored = new ArrayList<>();
    Set<String> missing =
        queue.forEach(
            inBroker,
            (id, body) -> {
              JsonNode document = read(id);
              if (document == null) {
                return false;
              }
              RetryOutcome outcome = retry(document, body);
              outcomes.accept(outcome);
              return outcome.kind() != Kind.REJECTED && stored.add(document);
            });
    // Only now are the bodies gone from the broker. A body without its document could not be
    // erased.
    stored.forEach(this::delete);
    missing.forEach(
        id ->
            outcomes.accept(
                new RetryOutcome(
                    id,
                    Kind.REJECTED,
                    "its body is not in the queue "
                        + queue.name()
                        + "; if the relay was stopped while it set this aside, the message came again under another id")));
  }

  /**
   * Removes rejected messages, with the bodies that wait for them in the broker, and counts them.
   */
  public long discard(Stream<JsonNode> documents) {
    AtomicLong count = new AtomicLong();
    Set<String> inBroker =
        forEachWithBodyHere(
            documents,
            document -> {
              delete(document);
              count.incrementAndGet();
            });
    discardUnredactedBodies(inBroker);
    inBroker.stream().map(this::read).filter(Objects::nonNull).forEach(this::delete);
    return count.get() + inBroker.size();
  }

  /** Returns the ids of the others, whose bodies wait in the broker. */
  private static Set<String> forEachWithBodyHere(
      Stream<JsonNode> documents, Consumer<JsonNode> action) {
    Set<String> inBroker = new LinkedHashSet<>();
    documents.forEachOrdered(
        document -> {
          if (Alterations.read(document).bodyInBroker()) {
            inBroker.add(document.path("_id").asText());
          } else {
            action.accept(document);
          }
        });
    return inBroker;
  }

  private RetryOutcome retry(JsonNode document, byte @Nullable [] unredacted) {
    String id = document.path("_id").asText();
    Rejection rejection = Rejection.read(document, new StoredMessage(document, db).attachments());
    if (rejection.isUndelivered()) {
      // Its saved reason says why the delivery failed, which still holds.
      return new RetryOutcome(
          id, Kind.REJECTED, "the event is stored already; replay it to deliver it again");
    }
    ReceivedMessage message =
        unredacted == null ? rejection.received() : rejection.received().withBody(unredacted);
    RetryOutcome outcome = retries.store(message, rejection.db());
    if (outcome.kind() == Kind.REJECTED) {
      return new RetryOutcome(
          id, Kind.REJECTED, saveReason(document, String.valueOf(outcome.reason())));
    }
    if (unredacted == null) {
      delete(document);
    }
    return outcome;
  }

  /** Returns the reason, and with it why it is not saved, if CouchDB refuses that too. */
  private String saveReason(JsonNode document, String refusal) {
    String reason = Rejection.shorten(refusal);
    try {
      if (!reason.equals(document.path("reason").asText())) {
        db.write(document.<ObjectNode>deepCopy().put("reason", reason));
      }
      return reason;
    } catch (CouchException e) {
      if (e.status() / 100 != 4) {
        throw e;
      }
      return reason + " (this reason is not saved: " + e.reason() + ")";
    }
  }

  /** Removes a rejected message, also if a retry has changed its reason since it was read. */
  private void delete(JsonNode document) {
    for (JsonNode present = document; present != null; ) {
      try {
        db.delete(present);
        return;
      } catch (CouchException e) {
        if (!e.isConflict() && !e.isMissing()) {
          throw e;
        }
        present = read(document.path("_id").asText());
      }
    }
  }
}

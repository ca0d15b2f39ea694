package io.amqprelay.relay.stream;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How far a listener has stored a stream: a document in the config database. Thread-safe. */
public final class OffsetStore {
  private static final Logger log = LoggerFactory.getLogger(OffsetStore.class);

  /** A stream sends nothing for an offset past its end, so only a timeout shows the end. */
  private static final Duration END_TIMEOUT = Duration.ofSeconds(3);

  private static final Comparator<JsonNode> PROGRESS =
      Comparator.<JsonNode>comparingLong(it -> it.path("epoch").asLong())
          .thenComparingLong(it -> it.path("offset").asLong(-1));

  private final Database db;
  private final String listener;
  private final String queue;
  private final String key;

  /** How often the stream was made anew. It keeps the new messages' ids apart from the old. */
  private long epoch;

  private @Nullable StreamPosition saved;

  public OffsetStore(Database db, String listener, String queue) {
    this.db = db;
    this.listener = listener;
    this.queue = queue;
    key = new Digest().add(listener).add(queue).hex(6);
  }

  /**
   * Finds where to go on. The broker clamps an offset that it does not have, so the saved offset is
   * checked against the stream.
   *
   * @param anew whether the stream is known to have been made since the offset was saved
   */
  public synchronized StreamStart resume(AmqpConnection connection, boolean anew) {
    load();
    StreamPosition last = saved;
    if (last == null) {
      return at(0);
    }
    if (anew) {
      return startOver();
    }
    // The usual case takes one call, since each can take seconds while a node is frozen.
    if (last.equals(peek(connection, last.offset(), Duration.ofSeconds(1)))) {
      return at(last.offset() + 1);
    }
    StreamPosition first = peek(connection, 0, Duration.ofSeconds(1));
    if (first == null) {
      return new StreamStart.Unchecked();
    }
    if (first.offset() > last.offset() + 1) {
      log.warn(
          "listener {}: a gap in {}: retention removed offsets {} to {} before they were stored",
          listener,
          queue,
          last.offset() + 1,
          first.offset() - 1);
    }
    return first.offset() > last.offset()
            || isThere(last, peek(connection, last.offset(), END_TIMEOUT))
        ? at(last.offset() + 1)
        : startOver();
  }

  /** A later offset counts too: retention may have just removed the saved message. */
  private static boolean isThere(StreamPosition last, @Nullable StreamPosition found) {
    return found != null && (found.equals(last) || found.offset() > last.offset());
  }

  private StreamStart startOver() {
    log.warn(
        "listener {}: the stream {} was made anew; reading it from its start", listener, queue);
    write(epoch + 1, null);
    return at(0);
  }

  private StreamStart at(long offset) {
    return new StreamStart.At(key + Long.toHexString(epoch) + "-", offset);
  }

  /** Whether the stream has nothing after the saved offset. */
  public synchronized boolean atEnd(AmqpConnection connection) {
    load();
    return firstFrom(connection, saved == null ? 0 : saved.offset() + 1, END_TIMEOUT) == null;
  }

  /** Call it only once CouchDB holds every message up to there. */
  public synchronized void save(@Nullable StreamPosition reached) {
    if (reached != null && !reached.equals(saved)) {
      write(epoch, reached);
    }
  }

  private void load() {
    ObjectNode document =
        requireNonNullElse(db.readResolved(id(), OffsetStore::later), Json.object());
    if (db.isReplicated()) {
      // Copies that have lost a write must not bring back an epoch whose ids are taken.
      document = later(document, toJson(epoch, saved));
    }
    epoch = document.path("epoch").asLong();
    saved =
        document.has("offset")
            ? new StreamPosition(
                document.path("offset").asLong(),
                document.path("hash").asText(),
                DropPaths.read(new Fields(document, id())))
            : null;
  }

  /** The record that is further on; the first, if neither is. */
  private static ObjectNode later(ObjectNode one, ObjectNode other) {
    return PROGRESS.compare(one, other) >= 0 ? one : other;
  }

  private ObjectNode toJson(long newEpoch, @Nullable StreamPosition position) {
    ObjectNode document =
        Json.object().put("listener", listener).put("queue", queue).put("epoch", newEpoch);
    if (position != null) {
      document.put("offset", position.offset()).put("hash", position.fingerprint());
      if (!position.drop().isEmpty()) {
        document.set("drop", position.drop().toJson());
      }
    }
    return document;
  }

  private void write(long newEpoch, @Nullable StreamPosition position) {
    ObjectNode document = toJson(newEpoch, position);
    db.resolveIfConflicted(id(), OffsetStore::later);
    db.update(id(), old -> db.isReplicated() ? later(document, old) : document);
    epoch = newEpoch;
    saved = position;
  }

  private String id() {
    return "offset:" + key;
  }

  private @Nullable StreamPosition peek(AmqpConnection connection, long offset, Duration timeout) {
    Delivery first = firstFrom(connection, offset, timeout);
    if (first == null) {
      return null;
    }
    long skipped = AmqpConnection.skippedBytes(first.getProperties());
    if (skipped > 0) {
      throw new ServerException(
          ("the saved offset cannot be checked against a message of %d bytes; give the relay a"
                  + " heap of over three times that (-Xmx in JAVA_OPTS)")
              .formatted(skipped));
    }
    AmqpMessage message =
        AmqpMessage.of(first.getEnvelope(), first.getProperties(), first.getBody());
    StreamPosition last = saved;
    // Hashed as the saved message was, whatever the listener drops now.
    StreamPosition found =
        StreamPosition.of(
            first.getProperties(), message, last == null ? DropPaths.NONE : last.drop());
    return last != null
            && found.offset() == last.offset()
            && DocumentIds.isFingerprintOf(last.fingerprint(), message, last.drop())
        ? last
        : found;
  }

  private @Nullable Delivery firstFrom(AmqpConnection connection, long offset, Duration timeout) {
    Channel probe = connection.channel();
    try {
      CompletableFuture<Delivery> first = new CompletableFuture<>();
      connection.call(
          probe,
          channel -> {
            channel.basicQos(1);
            return channel.basicConsume(
                queue,
                false,
                Map.of(OffsetHeader.NAME, offset),
                (tag, it) -> first.complete(it),
                tag -> {});
          });
      if (Deadline.in(timeout).await(first::isDone)) {
        return first.join();
      }
      // No delivery means no message only if the channel still answers.
      connection.call(probe, channel -> channel.queueDeclarePassive(queue));
      return first.isDone() ? first.join() : null;
    } finally {
      connection.close(probe);
    }
  }
}

package io.amqprelay.relay.stream;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.config.Digest;
import io.amqprelay.config.Json;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.document.AmqpMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How far a listener has stored a stream: a document in the config database. It belongs to the
 * thread that tends the listeners.
 */
public final class OffsetStore {
  private static final Logger log = LoggerFactory.getLogger(OffsetStore.class);

  /** A stream never says that it has no such message; it only stays silent. */
  private static final Duration SILENCE = Duration.ofSeconds(3);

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

  /** Whether a queue is a stream. No declaration tells, but only a stream takes an offset. */
  public static boolean isStream(AmqpConnection link, String queue) {
    Channel probe = link.channel();
    try {
      link.call(probe, channel -> consume(channel, queue, "next", new CompletableFuture<>()));
      return true;
    } catch (BrokerException e) {
      if (e.code() != AMQP.PRECONDITION_FAILED) {
        throw e;
      }
      return false;
    } finally {
      link.close(probe);
    }
  }

  /**
   * Finds where to go on. The broker clamps an offset that it does not have, so the bookmark is
   * checked against the stream.
   *
   * @param anew whether the stream is known to have been made since the bookmark was saved
   */
  public StreamStart resume(AmqpConnection link, boolean anew) {
    load();
    StreamPosition mark = saved;
    if (mark == null) {
      return at(0);
    }
    if (anew) {
      return startOver();
    }
    StreamPosition first = peek(link, 0, Duration.ofSeconds(1));
    if (first == null) {
      return new StreamStart.Unchecked();
    }
    if (first.offset() > mark.offset() + 1) {
      log.warn(
          "listener {}: a gap in {}: retention removed offsets {} to {} before they were stored",
          listener,
          queue,
          mark.offset() + 1,
          first.offset() - 1);
    }
    return first.offset() > mark.offset() || isThere(mark, peek(link, mark.offset(), SILENCE))
        ? at(mark.offset() + 1)
        : startOver();
  }

  /** A later one is found if retention has taken it just now. */
  private static boolean isThere(StreamPosition mark, @Nullable StreamPosition found) {
    return found != null && (found.equals(mark) || found.offset() > mark.offset());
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

  /** Whether the stream has nothing after the bookmark. */
  public boolean atEnd(AmqpConnection link) {
    load();
    return peek(link, saved == null ? 0 : saved.offset() + 1, SILENCE) == null;
  }

  /** Call it only once CouchDB holds every message up to there. */
  public void save(@Nullable StreamPosition reached) {
    if (reached != null && !reached.equals(saved)) {
      write(epoch, reached);
    }
  }

  private void load() {
    JsonNode document = requireNonNullElse(db.read(id()), Json.object());
    epoch = document.path("epoch").asLong();
    saved =
        document.has("offset")
            ? new StreamPosition(document.path("offset").asLong(), document.path("hash").asText())
            : null;
  }

  private void write(long newEpoch, @Nullable StreamPosition position) {
    ObjectNode document =
        Json.object().put("listener", listener).put("queue", queue).put("epoch", newEpoch);
    if (position != null) {
      document.put("offset", position.offset()).put("hash", position.fingerprint());
    }
    db.update(id(), old -> document);
    epoch = newEpoch;
    saved = position;
  }

  private String id() {
    return "offset:" + key;
  }

  private @Nullable StreamPosition peek(AmqpConnection link, long offset, Duration patience) {
    Channel probe = link.channel();
    try {
      CompletableFuture<StreamPosition> first = new CompletableFuture<>();
      link.call(probe, channel -> consume(channel, queue, offset, first));
      if (Deadline.in(patience).await(first::isDone)) {
        return first.join();
      }
      // Silence counts only from a channel that still answers.
      link.call(probe, channel -> channel.queueDeclarePassive(queue));
      return first.isDone() ? first.join() : null;
    } finally {
      link.close(probe);
    }
  }

  private static String consume(
      Channel channel, String queue, Object offset, CompletableFuture<StreamPosition> first)
      throws IOException {
    channel.basicQos(1);
    return channel.basicConsume(
        queue,
        false,
        Map.of(StreamPosition.OFFSET, offset),
        (tag, it) ->
            first.complete(
                StreamPosition.of(
                    AmqpMessage.of(it.getEnvelope(), it.getProperties(), it.getBody()))),
        tag -> {});
  }
}

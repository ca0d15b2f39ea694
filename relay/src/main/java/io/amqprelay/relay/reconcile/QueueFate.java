package io.amqprelay.relay.reconcile;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Placement;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.amqp.QueueLifetime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a queue when its listener leaves it.
 *
 * @param text the same in a sentence
 */
public record QueueFate(String queue, Kind kind, String text) {
  /** Their names in lower case are public. */
  public enum Kind {
    /** Its backlog is stored, and then it is deleted. */
    DRAINED,
    /** It stays with its messages. */
    KEPT,
    /** It stays with its messages until the broker deletes it for being unused. */
    EXPIRES,
    MISSING,
    UNKNOWN
  }

  /** {@code otherReader} is the id of a listener that reads the queue afterwards, if any does. */
  static QueueFate of(Placement left, QueueLifetime lifetime, @Nullable String otherReader) {
    String queue = left.queue();
    if (lifetime == QueueLifetime.MISSING) {
      return of(queue, Kind.MISSING, "does not exist");
    } else if (otherReader != null) {
      return of(queue, Kind.KEPT, "stays, and the listener " + otherReader + " reads it");
    } else if (left.spec().queue().owned()) {
      return of(queue, Kind.DRAINED, "is unbound, drained into CouchDB, and then deleted");
    }
    return switch (lifetime) {
      case AUTO_DELETE ->
          of(
              queue,
              Kind.DRAINED,
              "is auto-delete: what waits in it is stored first, and then RabbitMQ deletes it"
                  + " unless it has another consumer");
      case EXCLUSIVE ->
          of(
              queue,
              Kind.DRAINED,
              "is exclusive: what waits in it is stored first, and RabbitMQ deletes it when its"
                  + " connection closes");
      case EXPIRING ->
          of(
              queue,
              Kind.EXPIRES,
              "has x-expires: once nothing has used it for that long, RabbitMQ deletes it with its"
                  + " messages, and this listener stores no more of them");
      case UNKNOWN ->
          of(
              queue,
              Kind.UNKNOWN,
              "is left with its messages, which are lost if it is auto-delete; the relay cannot"
                  + " tell, since the queue does not answer or the configure right on it is missing");
      default ->
          of(queue, Kind.KEPT, "stays with its messages, and this listener stores no more of them");
    };
  }

  private static QueueFate of(String queue, Kind kind, String predicate) {
    return new QueueFate(queue, kind, "The queue " + queue + " " + predicate + ".");
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("queue", queue)
        .put("fate", kind.name().toLowerCase(Locale.ROOT))
        .put("text", text);
  }
}

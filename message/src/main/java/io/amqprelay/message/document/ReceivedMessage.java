package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A message that a listener has consumed, with its id and its position in its feeds.
 *
 * @param id the document's id
 * @param seq microseconds since 1970
 * @param command the one that made this copy of the message; null until one has
 */
public record ReceivedMessage(
    String id,
    long seq,
    String listener,
    AmqpMessage message,
    Alterations alterations,
    @Nullable ListenCommand command) {
  private static final DateTimeFormatter MILLISECONDS_IN_UTC =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  /** A message as it arrived. */
  public ReceivedMessage(String id, long seq, String listener, AmqpMessage message) {
    this(id, seq, listener, message, Alterations.NONE, null);
  }

  /** This rejected copy with the body that has waited for it in the broker. */
  public ReceivedMessage withBody(byte[] body) {
    return new ReceivedMessage(
        id,
        seq,
        listener,
        message.withBody(body),
        new Alterations(alterations.redacted(), false, false, alterations.matched(), false),
        command);
  }

  public Instant received() {
    return Instant.ofEpochMilli(seq / 1000);
  }

  /** The fields that say where and when the message came from. */
  public ObjectNode envelope() {
    return Json.object()
        .put("seq", seq)
        .put("received", MILLISECONDS_IN_UTC.format(received()))
        .put("listener", listener)
        .put("exchange", message.exchange())
        .put("routing_key", message.routingKey())
        .set("properties", message.properties());
  }
}

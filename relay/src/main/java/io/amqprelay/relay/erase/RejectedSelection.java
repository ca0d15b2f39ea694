package io.amqprelay.relay.erase;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Applies a selection to rejected messages. Each is judged as the document that it would have been,
 * in the feeds that its listener's templates give now, or else in that of its routing key.
 *
 * @param db only the messages that were meant for this name are selected. Undelivered events count
 *     as meant for the message database, which has the events.
 */
record RejectedSelection(Selection selection, String db, Database rejected, Config config) {
  Verdict judge(JsonNode document) {
    String meantFor = document.path("db").asText();
    if (!document.has("reason")
        || document.has("_deleted")
        || !db.equals(meantFor.isEmpty() ? config.settings().messageDb() : meantFor)
        || !selection.dates().cover(document)) {
      return Verdict.NO_MATCH;
    }
    String id = document.path("_id").asText();
    ReceivedMessage message =
        asMatched(
            Rejection.read(
                    document,
                    name -> rejected.queries().attachment(id, name, InputStream::readAllBytes))
                .received());
    ObjectNode stored =
        convert(message, ListenCommand.NONE)
            .orElseGet(() -> message.envelope().put("feed", message.message().routingKey()));
    config
        .listener(message.listener())
        .flatMap(listener -> convert(message, listener.spec().command()))
        .ifPresent(own -> stored.set("feed", own.get("feed")));
    return Feeds.judge(selection, stored, rejected);
  }

  /** So that the listener's conditions, which may be why it was rejected, are passed over. */
  private static ReceivedMessage asMatched(ReceivedMessage message) {
    Alterations was = message.alterations();
    return new ReceivedMessage(
        message.id(),
        message.seq(),
        message.listener(),
        message.message(),
        new Alterations(was.redacted(), was.unpacked(), was.bodyLeftOut(), true));
  }

  /** The document has its body inline, however large, since no database has it as an attachment. */
  private static Optional<ObjectNode> convert(ReceivedMessage message, ListenCommand command) {
    if (!(Conversion.of(message, command) instanceof Conversion.Ready ready)) {
      return Optional.empty();
    }
    try {
      ObjectNode document = Json.MAPPER.readValue(ready.document().json(), ObjectNode.class);
      byte[] large = ready.document().attachments().get("body");
      return Optional.of(
          large == null ? document : document.put("format", "base64").put("body", large));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

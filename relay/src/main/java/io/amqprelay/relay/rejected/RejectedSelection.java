package io.amqprelay.relay.rejected;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.config.Config;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.document.StoredBody;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies a selection to rejected messages. Each is judged as the document that it would have been,
 * in the feeds that its listener's templates give, or else in that of its routing key.
 *
 * @param db only the messages that were meant for this name are selected. Undelivered events count
 *     as meant for the message database, which has the events.
 */
record RejectedSelection(
    Selection selection, String db, Config config, DescriptorSet.Source descriptors) {

  Verdict judge(StoredMessage rejected) {
    JsonNode document = rejected.document();
    String meantFor = document.path("db").asText();
    if (!document.has("reason")
        || document.has("_deleted")
        || !db.equals(meantFor.isEmpty() ? config.settings().messageDb() : meantFor)
        || !selection.allDates().cover(document)) {
      return Verdict.NO_MATCH;
    }
    ReceivedMessage message =
        asMatched(Rejection.read(document, rejected.attachments()).received());
    ListenCommand own =
        config
            .listener(message.listener())
            .map(listener -> listener.spec().command())
            .orElse(requireNonNullElse(message.command(), ListenCommand.NONE));
    Optional<JsonNode> feeds =
        convert(message, own).map(stored -> Json.read(stored.json()).get("feed"));
    ObjectNode envelope = message.envelope().put("_id", rejected.id());
    envelope.set("feed", feeds.orElse(TextNode.valueOf(message.message().routingKey())));
    MessageContent content =
        new DocumentContent(
            envelope,
            () ->
                convert(message, own.onlyDropping(DropPaths.NONE))
                    .or(() -> convert(message, ListenCommand.NONE))
                    .map(RejectedSelection::text)
                    .orElse(null));
    Verdict verdict = selection.judge(content);
    // A body that waits in the broker may have the value or give the feed that is asked for.
    boolean mayBeMeant =
        message.alterations().bodyInBroker()
            && selection
                .withSearch(Search.NONE)
                .withFeeds(List.of(), "")
                .withPatterns(List.of(), "")
                .judge(content)
                .matches()
            && (selection.covers(content) || own.templates().readBody());
    return !verdict.matches() && mayBeMeant
        ? new Verdict(false, "its body waits in RabbitMQ, unread", 0)
        : verdict;
  }

  /** So that the listener's conditions, which may be why it was rejected, are passed over. */
  private static ReceivedMessage asMatched(ReceivedMessage message) {
    Alterations was = message.alterations();
    return new ReceivedMessage(
        message.id(),
        message.seq(),
        message.listener(),
        message.message(),
        new Alterations(
            was.redacted(), was.unpacked(), was.bodyLeftOut(), true, was.bodyInBroker()),
        message.command());
  }

  private Optional<NewDocument> convert(ReceivedMessage message, ListenCommand command) {
    return Conversion.of(message, command, descriptors) instanceof Conversion.Ready ready
        ? Optional.of(ready.document())
        : Optional.empty();
  }

  private static @Nullable BodyText text(NewDocument stored) {
    return StoredBody.of(stored).text();
  }
}

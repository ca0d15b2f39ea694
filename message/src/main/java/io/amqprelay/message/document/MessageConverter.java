package io.amqprelay.message.document;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.command.ListenCommand.BodyMode;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.protobuf.ProtobufSpec;
import io.amqprelay.message.template.TemplateLimitException;
import io.amqprelay.message.template.Templates;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a command to one message, or to a rejected copy of one. The conditions see the whole
 * message. The templates, the id and the document see only what {@code drop} leaves.
 */
final class MessageConverter {
  private final ReceivedMessage received;
  private final ListenCommand command;
  private final Alterations earlier;
  private final ObjectNode envelope;

  /** Why the body cannot be read in the format that the listener declares; else null. */
  private final @Nullable String unreadable;

  private AmqpMessage message;
  private Body body;

  /**
   * Whether the {@link #message} has its body unpacked, though its properties declare a packing.
   */
  private boolean unpacked;

  private boolean matched;
  private @Nullable String notRedacted;
  private List<String> dedupeKey = List.of();

  MessageConverter(
      ReceivedMessage received, ListenCommand command, DescriptorSet.Source descriptors) {
    this.received = received;
    this.command = command;
    earlier = received.alterations();
    message = received.message();
    envelope = received.envelope();
    unpacked = earlier.unpacked();
    matched = earlier.matched();
    body =
        unpacked
            ? Body.unpacked(message.properties(), message.body())
            : Body.of(message.properties(), message.body());
    unreadable = readAsProtobuf(descriptors);
  }

  /** Returns why that fails. A message that says it is JSON stays JSON. */
  private @Nullable String readAsProtobuf(DescriptorSet.Source descriptors) {
    ProtobufSpec protobuf = command.protobuf();
    if (protobuf == null
        || earlier.bodyLeftOut()
        || ContentType.of(message.properties()).claimsJson()) {
      return null;
    }
    try {
      body = body.in(protobuf.formatOf(envelope, descriptors));
      return body.undecodable();
    } catch (IOException e) {
      return "it cannot be read as protobuf: " + e.getMessage();
    }
  }

  Conversion convert() {
    String refusal = unreadable;
    if (earlier.bodyLeftOut() && needsBody()) {
      refusal = "its body was not kept, and the listener's command needs it";
    } else if (!matched && refusal == null) {
      Verdict verdict = command.conditions().judge(envelope, body::text);
      refusal = verdict.failure();
      if (refusal == null && !verdict.matches()) {
        return filtered();
      }
      matched = verdict.matches();
    }
    redact();
    return refusal == null && notRedacted == null ? toDocument() : refused(refusal);
  }

  private boolean needsBody() {
    return command.body() != BodyMode.NONE
        || command.templates().readBody()
        || (!matched && command.conditions().readBody());
  }

  private Conversion filtered() {
    boolean byWhere =
        !command.where().isAll()
            && new Conditions(command.filter(), Where.ALL).judge(envelope, body::text).matches();
    String key = byWhere ? "where" : "filter";
    if (!earlier.redacted()) {
      return new Conversion.Filtered(key);
    }
    redact();
    return refused(
        key
            + " does not match the redacted copy, but may have matched the whole message; discard it if it is not wanted");
  }

  @SuppressWarnings("ReferenceEquality")
  private void redact() {
    DropPaths drop = command.drop();
    if (drop.isEmpty()) {
      return;
    }
    message = message.withoutProperties(drop);
    envelope.set("properties", message.properties());
    if (!drop.changesBody() || earlier.bodyLeftOut()) {
      return;
    }
    notRedacted = unreadable;
    try {
      Body rest = unreadable == null ? body.without(drop.inBody()) : body;
      if (rest != body) {
        unpacked |= body.isPacked();
        message = message.withBody(rest.content());
        body = rest;
      }
    } catch (IOException e) {
      String declared =
          Stream.of("content_type", "content_encoding")
              .map(message::property)
              .filter(it -> !it.isEmpty())
              .collect(Collectors.joining(", "));
      notRedacted =
          e.getMessage() + (declared.isEmpty() ? "" : " (it is declared as " + declared + ")");
    }
  }

  private Conversion refused(@Nullable String reason) {
    return notRedacted == null
        ? new Conversion.Refused(kept(), String.valueOf(reason))
        : new Conversion.Refused(
            kept(),
            "drop cannot redact its body, which waits in RabbitMQ: " + notRedacted,
            body.asDeclared());
  }

  /**
   * A framework's error queue is bound to an exchange of its own name, or takes its messages by
   * that name.
   */
  private void addFailure() {
    JsonNode headers = message.properties().path("headers");
    Failure failure =
        Failure.in(
            headers, message.exchange().isEmpty() ? message.routingKey() : message.exchange());
    envelope.set(Failure.FIELD, requireNonNullElse(failure, Failure.UNKNOWN).toJson(headers));
  }

  private Conversion toDocument() {
    if (command.deadLetters()) {
      addFailure();
    }
    try {
      Templates.Filled filled = fillTemplates();
      dedupeKey = filled.dedupeKey();
      return new DocumentConverter(kept(), envelope, command, filled).convert(body);
    } catch (TemplateLimitException e) {
      return new Conversion.Refused(kept(), String.valueOf(e.getMessage()));
    }
  }

  /** The templates see a body that is not JSON as one string, if it is text that fits inline. */
  private Templates.Filled fillTemplates() {
    Templates templates = command.templates();
    try {
      return templates.fill(envelope, templates.readBody() ? body.text().jsonInUtf8() : null);
    } catch (IOException notJson) {
      String text = body.text().string();
      try {
        return templates.fill(envelope, text == null ? null : Json.bytes(TextNode.valueOf(text)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private ReceivedMessage kept() {
    boolean redacted = earlier.redacted() || !command.drop().isEmpty();
    boolean noBody =
        earlier.bodyLeftOut() || notRedacted != null || command.body() == BodyMode.NONE;
    Alterations alterations =
        redacted || noBody
            ? new Alterations(redacted, !noBody && unpacked, noBody, matched, notRedacted != null)
            : Alterations.NONE;
    return new ReceivedMessage(
        id(),
        received.seq(),
        received.listener(),
        noBody ? message.withBody(new byte[0]) : message,
        alterations,
        command);
  }

  /** The id that it came with stands, unless the command makes one from what is known only now. */
  private String id() {
    String made = null;
    if (command.templates().hasDedupeKey()) {
      made = DocumentIds.ofKey(received.listener(), dedupeKey);
    } else if (command.dedupe()
        && !command.drop().isEmpty()
        && !earlier.bodyLeftOut()
        && notRedacted == null) {
      made =
          DocumentIds.ofIdentified(
              received.listener(),
              command.drop().changesBody()
                  ? message.withBody(DocumentIds.hashedContent(body))
                  : message);
    }
    return requireNonNullElse(made, received.id());
  }
}

package io.amqprelay.message.document;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.TemplateLimitException;
import io.amqprelay.message.template.Templates;
import io.amqprelay.message.where.Verdict;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies a command to one message, or to a rejected copy of one. The conditions see the whole
 * message. The templates, the id and the document see only what {@code drop} leaves.
 */
final class MessageConverter {
  private final ReceivedMessage received;
  private final ListenCommand command;
  private final Alterations earlier;
  private final String contentType;

  /** Whether {@link #content} is what the body unpacked to. */
  private final boolean unpacked;

  private AmqpMessage message;
  private ObjectNode envelope;
  private byte[] content;
  private boolean bodyLeftOut;
  private boolean matched;
  private List<String> dedupeKey = List.of();

  MessageConverter(ReceivedMessage received, ListenCommand command) {
    this.received = received;
    this.command = command;
    earlier = received.alterations();
    message = received.message();
    envelope = received.envelope();
    contentType = BodyText.contentType(message.properties());
    boolean looksInside = command.body() == ListenCommand.Body.AUTO || command.readsBody();
    byte[] inside = looksInside && !earlier.unpacked() ? Compression.unpack(message) : null;
    unpacked = inside != null;
    content = requireNonNullElse(inside, message.body());
    bodyLeftOut = earlier.bodyLeftOut();
    matched = earlier.matched();
  }

  Conversion convert() {
    String refusal = null;
    if (bodyLeftOut && needsBody()) {
      refusal = "its body was not kept, and the listener's command needs it";
    } else if (!matched) {
      try {
        if (!passesFilter()) {
          return filtered("filter");
        }
        Verdict verdict = BodyText.judge(command.where(), envelope, content, contentType);
        refusal = verdict.failure();
        if (refusal == null && !verdict.matches()) {
          return filtered("where");
        }
        matched = verdict.matches();
      } catch (IOException notJson) {
        refusal =
            "the filter cannot judge a body that is not JSON"
                + BodyText.whereNotJson(notJson, content, contentType);
      }
    }
    String notRedacted = redact();
    refusal = notRedacted != null ? notRedacted : refusal;
    return refusal == null ? toDocument() : new Conversion.Refused(kept(), refusal);
  }

  private boolean needsBody() {
    return command.body() != ListenCommand.Body.NONE
        || command.templates().readBody()
        || (!matched && (command.filter().readsBody() || command.where().readsBody()));
  }

  private boolean passesFilter() throws IOException {
    Filter filter = command.filter();
    return filter.dates().contain(received.received())
        && (!filter.readsBody()
            || filter.matchesBody(
                BodyText.parser(
                    Json.MAPPER.getFactory(),
                    new ByteArrayInputStream(content),
                    BodyText.charset(contentType))));
  }

  private Conversion filtered(String key) {
    if (!earlier.redacted()) {
      return new Conversion.Filtered(key);
    }
    redact();
    return new Conversion.Refused(
        kept(),
        key
            + " does not match the redacted copy, but may have matched the whole message;"
            + " discard it if it is not wanted");
  }

  /** Returns why the body had to be left out; else null. */
  private @Nullable String redact() {
    if (command.drop().isEmpty()) {
      return null;
    }
    Redaction redaction =
        Redaction.of(message, keepsUnpacked() ? content : message.body(), command.drop());
    message = redaction.message();
    content = command.drop().changesBody() ? message.body() : content;
    envelope.set("properties", message.properties());
    bodyLeftOut |= redaction.failure() != null;
    return redaction.failure();
  }

  /** Whether the body is written as it unpacked. */
  private boolean keepsUnpacked() {
    return unpacked && (command.body() == ListenCommand.Body.AUTO || command.drop().changesBody());
  }

  private Conversion toDocument() {
    try {
      Templates.Filled filled = fillTemplates();
      dedupeKey = filled.dedupeKey();
      boolean isUnpacked = earlier.unpacked() || keepsUnpacked();
      byte[] body = keepsUnpacked() ? content : message.body();
      return new DocumentConverter(kept(), envelope, command, filled)
          .convert(body, contentType, isUnpacked);
    } catch (TemplateLimitException e) {
      return new Conversion.Refused(kept(), String.valueOf(e.getMessage()));
    }
  }

  /** The templates see a body that is not JSON as one string, if it is text that fits inline. */
  private Templates.Filled fillTemplates() {
    Templates templates = command.templates();
    Charset charset = BodyText.charset(contentType);
    try {
      return templates.fill(
          envelope, templates.readBody() ? BodyText.jsonInUtf8(content, charset) : null);
    } catch (IOException notJson) {
      String text = BodyText.inlineText(content, charset);
      try {
        return templates.fill(envelope, text == null ? null : Json.bytes(TextNode.valueOf(text)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private ReceivedMessage kept() {
    boolean redacted = earlier.redacted() || !command.drop().isEmpty();
    boolean noBody = bodyLeftOut || command.body() == ListenCommand.Body.NONE;
    if (!redacted && !noBody) {
      return new ReceivedMessage(id(), received.seq(), received.listener(), message);
    }
    return new ReceivedMessage(
        id(),
        received.seq(),
        received.listener(),
        noBody ? message.withoutBody() : message,
        new Alterations(
            redacted, !noBody && (earlier.unpacked() || keepsUnpacked()), noBody, matched));
  }

  /** The id that it came with stands, unless the command makes one from what is known only now. */
  private String id() {
    String made = null;
    if (command.templates().hasDedupeKey()) {
      made = DocumentIds.ofKey(received.listener(), dedupeKey);
    } else if (command.dedupe() && !command.drop().isEmpty() && !bodyLeftOut) {
      made = DocumentIds.ofIdentified(received.listener(), message);
    }
    return requireNonNullElse(made, received.id());
  }
}

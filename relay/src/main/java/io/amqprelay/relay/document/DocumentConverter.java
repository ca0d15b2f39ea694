package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.config.Json;
import io.amqprelay.config.ListenCommand;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.template.Templates;
import io.amqprelay.config.template.TooLarge;
import io.amqprelay.relay.couch.NewDocument;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts one message. */
final class DocumentConverter {
  /** The stored document's format. */
  private static final int VERSION = 1;

  /**
   * CouchDB's default {@code max_document_size}. It counts each value at its shortest spelling
   * ({@code couch_ejson_size.erl}), so never more than was sent, though it writes 1e9 out in full.
   */
  private static final int DOCUMENT_BYTES = 8_000_000;

  private final ReceivedMessage receipt;
  private final AmqpMessage message;
  private final ObjectNode envelope;
  private final ListenCommand command;
  private final byte @Nullable [] unpacked;
  private final byte[] bytes;

  DocumentConverter(ReceivedMessage receipt, ListenCommand command) {
    this.receipt = receipt;
    this.message = receipt.message();
    this.envelope = receipt.envelope();
    this.command = command;
    boolean looksInside = command.body() == ListenCommand.Body.AUTO || readsBody();
    unpacked =
        looksInside
            ? Compression.unpack(message.property("content_encoding"), message.body())
            : null;
    bytes = requireNonNullElse(unpacked, message.body());
  }

  Conversion convert() {
    byte[] json = readsBody() ? asUtf8() : null;
    try {
      return passesFilter(json) ? withFields(fillTemplates(json)) : new Conversion.Filtered();
    } catch (IOException notJson) {
      return new Conversion.Refused(
          "the filter cannot judge a body that is not JSON" + fault(json, notJson));
    } catch (TooLarge e) {
      return new Conversion.Refused(String.valueOf(e.getMessage()));
    }
  }

  /** Quotes nothing, since a reason is logged and a body may be private. */
  private String fault(byte @Nullable [] json, IOException notJson) {
    if (bytes.length == 0) {
      return ": it is empty";
    }
    if (json == null || json.length == 0) {
      return " in " + BodyText.charset(message) + "; the content type must name any other charset";
    }
    return notJson instanceof JsonProcessingException e ? Json.position(e.getLocation()) : "";
  }

  private boolean readsBody() {
    return command.filter().readsBody() || command.templates().readBody();
  }

  /** Empty, and so not JSON, if the body cannot be JSON in its charset. */
  private byte[] asUtf8() {
    Charset charset = BodyText.charset(message);
    boolean marked = bytes.length > 0 && bytes[0] == (byte) 0xef;
    byte[] json =
        charset.equals(UTF_8) && !marked
            ? bytes
            : BodyText.withoutMark(requireNonNullElse(BodyText.decode(bytes, charset), ""))
                .getBytes(UTF_8);
    return startsAsJson(json) ? json : new byte[0];
  }

  /** From any other start Jackson would guess an encoding that the message does not name. */
  private static boolean startsAsJson(byte[] utf8) {
    return utf8.length > 0 && utf8[0] > 0 && (utf8.length == 1 || utf8[1] != 0);
  }

  private boolean passesFilter(byte @Nullable [] json) throws IOException {
    Filter filter = command.filter();
    return filter.dates().contain(receipt.received())
        && (json == null
            || !filter.readsBody()
            || filter.matchesBody(Json.MAPPER.createParser(json)));
  }

  private Templates.Filled fillTemplates(byte @Nullable [] json) throws IOException {
    try {
      return command.templates().fill(envelope, json);
    } catch (IOException notJson) {
      String text =
          bytes.length > StoredBody.INLINE_BYTES
              ? null
              : BodyText.decode(bytes, BodyText.charset(message));
      return command
          .templates()
          .fill(envelope, text == null ? null : Json.bytes(TextNode.valueOf(text)));
    }
  }

  private Conversion withFields(Templates.Filled filled) {
    StoredBody content =
        switch (command.body()) {
          case AUTO -> StoredBody.of(message, bytes);
          case RAW -> StoredBody.raw(message.body());
          case NONE -> new StoredBody.Omitted();
        };
    if (command.templates().readBody() && !(content instanceof StoredBody.Value) && !fits(filled)) {
      return new Conversion.Refused(
          "a template takes a value that CouchDB cannot store: too large a number, half of a"
              + " surrogate pair, or too many levels");
    }
    byte[] json = write(filled, content);
    if (json.length > DOCUMENT_BYTES && command.body() != ListenCommand.Body.NONE) {
      content = new StoredBody.Attached(storesUnpacked() ? bytes : message.body());
      json = write(filled, content);
    }
    return new Conversion.Ready(
        new NewDocument(
            receipt.id(),
            json,
            content instanceof StoredBody.Attached body ? Map.of("body", body.bytes()) : Map.of()));
  }

  private static boolean fits(Templates.Filled filled) {
    ArrayNode values = Json.array().add(filled.fields());
    filled.feeds().forEach(values::add);
    return JsonFidelity.of(new String(Json.bytes(values), UTF_8)) != JsonFidelity.NONE;
  }

  private boolean storesUnpacked() {
    return unpacked != null && command.body() == ListenCommand.Body.AUTO;
  }

  private byte[] write(Templates.Filled filled, StoredBody content) {
    ObjectNode fields = Json.object().put("_id", receipt.id()).put("v", VERSION);
    List<String> feeds = filled.feeds().isEmpty() ? List.of(message.routingKey()) : filled.feeds();
    if (feeds.size() == 1) {
      fields.put("feed", feeds.get(0));
    } else {
      feeds.forEach(fields.putArray("feed")::add);
    }
    fields.setAll(envelope);
    fields.setAll(filled.fields());
    if (storesUnpacked()) {
      fields.put("unpacked", true);
    }
    content.addTo(fields);
    return Json.bytes(fields);
  }
}

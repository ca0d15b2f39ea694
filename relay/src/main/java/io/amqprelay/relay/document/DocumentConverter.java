package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.config.ListenCommand;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.config.json.Json;
import io.amqprelay.config.template.TemplateLimitException;
import io.amqprelay.config.template.Templates;
import io.amqprelay.relay.couch.NewDocument;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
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

  private final ReceivedMessage received;
  private final AmqpMessage message;
  private final ObjectNode envelope;
  private final ListenCommand command;
  private final byte @Nullable [] unpacked;
  private final byte[] bytes;
  private final String contentType;

  DocumentConverter(ReceivedMessage received, ListenCommand command) {
    this.received = received;
    this.message = received.message();
    this.envelope = received.envelope();
    this.command = command;
    boolean looksInside = command.body() == ListenCommand.Body.AUTO || readsBody();
    unpacked =
        looksInside
            ? Compression.unpack(message.property("content_encoding"), message.body())
            : null;
    bytes = requireNonNullElse(unpacked, message.body());
    contentType = BodyText.contentType(message.properties());
  }

  Conversion convert() {

    try {
      return passesFilter() ? withFields(fillTemplates()) : new Conversion.Filtered();
    } catch (IOException notJson) {
      return new Conversion.Refused(
          "the filter cannot judge a body that is not JSON" + parseFailure(notJson));
    } catch (TemplateLimitException e) {
      return new Conversion.Refused(String.valueOf(e.getMessage()));
    }
  }

  /** Quotes nothing, since a reason is logged and a body may be private. */
  private String parseFailure(IOException notJson) {
    if (bytes.length == 0) {
      return ": it is empty";
    }
    // UTF-16 text is valid UTF-8 too, with a NUL in its first character.
    boolean hasNul = bytes[0] == 0 || (bytes.length > 1 && bytes[1] == 0);
    return notJson instanceof JsonProcessingException e && !hasNul
        ? Json.position(e.getLocation())
        : " in " + BodyText.charset(contentType) + "; the content type must name any other charset";
  }

  private boolean readsBody() {
    return command.filter().readsBody() || command.templates().readBody();
  }

  private boolean passesFilter() throws IOException {
    Filter filter = command.filter();
    InputStream body = new ByteArrayInputStream(bytes);
    return filter.dates().contain(received.received())
        && (!filter.readsBody()
            || filter.matchesBody(
                BodyText.parser(Json.MAPPER.getFactory(), body, BodyText.charset(contentType))));
  }

  /** The templates see a body that is not JSON as one string, if it is text that fits inline. */
  private Templates.Filled fillTemplates() throws IOException {
    Templates templates = command.templates();
    if (!templates.readBody()) {
      return templates.fill(envelope, null);
    }
    Charset charset = BodyText.charset(contentType);
    try {
      return templates.fill(envelope, asUtf8(charset));
    } catch (IOException notJson) {
      String text = bytes.length > StoredBody.INLINE_BYTES ? null : BodyText.decode(bytes, charset);
      return templates.fill(envelope, text == null ? null : Json.bytes(TextNode.valueOf(text)));
    }
  }

  /** Empty, and so not JSON, if it cannot be JSON. UTF-8 is not copied, since it may be large. */
  private byte[] asUtf8(Charset charset) {
    byte[] json =
        charset.equals(UTF_8) && bytes.length > 0 && bytes[0] != (byte) 0xef
            ? bytes
            : BodyText.withoutByteOrderMark(requireNonNullElse(BodyText.decode(bytes, charset), ""))
                .getBytes(UTF_8);
    // From any other start Jackson would guess an encoding that the message does not name.
    return json.length > 0 && json[0] > 0 && (json.length == 1 || json[1] != 0)
        ? json
        : new byte[0];
  }

  private Conversion withFields(Templates.Filled filled) {
    StoredBody content =
        switch (command.body()) {
          case AUTO -> StoredBody.of(contentType, bytes);
          case RAW -> StoredBody.raw(message.body());
          case NONE -> StoredBody.omitted();
        };
    if (command.templates().readBody() && !content.isJson() && !isStorable(filled)) {
      return new Conversion.Refused(
          "a template takes a value that CouchDB cannot store: too large a number, half of a"
              + " surrogate pair, or too many levels");
    }
    byte[] json = write(filled, content);
    if (json.length > DOCUMENT_BYTES && command.body() != ListenCommand.Body.NONE) {
      content = StoredBody.attached(storesUnpacked() ? bytes : message.body());
      json = write(filled, content);
    }
    byte[] attachment = content.attachment();
    return new Conversion.Ready(
        new NewDocument(
            received.id(), json, attachment == null ? Map.of() : Map.of("body", attachment)));
  }

  private static boolean isStorable(Templates.Filled filled) {
    ArrayNode values = Json.array().add(filled.fields());
    filled.feeds().forEach(values::add);
    return JsonFidelity.of(new String(Json.bytes(values), UTF_8)) != JsonFidelity.NONE;
  }

  private boolean storesUnpacked() {
    return unpacked != null && command.body() == ListenCommand.Body.AUTO;
  }

  private byte[] write(Templates.Filled filled, StoredBody content) {
    ObjectNode fields = Json.object().put("_id", received.id()).put("v", VERSION);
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
    return Json.bytes(fields.setAll(content.fields()));
  }
}

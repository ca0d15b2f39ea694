package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.Templates;
import java.util.List;
import java.util.Map;

/** Writes the document of a message that has met its listener's conditions. */
final class DocumentConverter {
  /** The stored document's format. */
  private static final int VERSION = 1;

  /**
   * CouchDB's default {@code max_document_size}. It counts each value at its shortest spelling
   * ({@code couch_ejson_size.erl}), so never more than was sent, though it writes 1e9 out in full.
   */
  private static final int DOCUMENT_BYTES = 8_000_000;

  private final ReceivedMessage kept;
  private final ObjectNode envelope;
  private final ListenCommand command;
  private final Templates.Filled filled;

  DocumentConverter(
      ReceivedMessage kept, ObjectNode envelope, ListenCommand command, Templates.Filled filled) {
    this.kept = kept;
    this.envelope = envelope;
    this.command = command;
    this.filled = filled;
  }

  Conversion convert(byte[] bytes, String contentType, boolean unpacked) {
    StoredBody content =
        switch (command.body()) {
          case AUTO -> StoredBody.of(contentType, bytes);
          case RAW -> StoredBody.raw(bytes);
          case NONE -> StoredBody.omitted();
        };
    if (command.templates().readBody() && !content.isJson() && !isStorable(filled)) {
      return new Conversion.Refused(
          kept,
          "a template takes a value that CouchDB cannot store: too large a number, half of a"
              + " surrogate pair, or too many levels");
    }
    byte[] json = write(content, unpacked);
    if (json.length > DOCUMENT_BYTES && command.body() != ListenCommand.Body.NONE) {
      content = StoredBody.attached(bytes);
      json = write(content, unpacked);
    }
    byte[] attachment = content.attachment();
    return new Conversion.Ready(
        kept,
        new NewDocument(
            kept.id(), json, attachment == null ? Map.of() : Map.of("body", attachment)));
  }

  private static boolean isStorable(Templates.Filled filled) {
    ArrayNode values = Json.array().add(filled.fields());
    filled.feeds().forEach(values::add);
    return JsonFidelity.of(new String(Json.bytes(values), UTF_8)) != JsonFidelity.NONE;
  }

  private boolean isRawTextInOtherCharset(StoredBody content) {
    return command.body() == ListenCommand.Body.RAW
        && content.fields().path("format").asText().equals("text")
        && !BodyText.charset(BodyText.contentType(kept.message().properties())).equals(UTF_8);
  }

  private byte[] write(StoredBody content, boolean unpacked) {
    ObjectNode fields = Json.object().put("_id", kept.id()).put("v", VERSION);
    List<String> feeds =
        filled.feeds().isEmpty() ? List.of(kept.message().routingKey()) : filled.feeds();
    if (feeds.size() == 1) {
      fields.put("feed", feeds.get(0));
    } else {
      feeds.forEach(fields.putArray("feed")::add);
    }
    fields.setAll(envelope);
    // A template's field of the same name replaces these two: the release allowed those names.
    if (!kept.message().headerTypes().isEmpty()) {
      fields.set(HeaderTypes.FIELD, kept.message().headerTypes());
    }
    if (isRawTextInOtherCharset(content)) {
      fields.put(MessageBody.EXACT_BYTES, true);
    }
    fields.setAll(filled.fields());
    if (unpacked && command.body() != ListenCommand.Body.NONE) {
      fields.put("unpacked", true);
    }
    return Json.bytes(fields.setAll(content.fields()));
  }
}

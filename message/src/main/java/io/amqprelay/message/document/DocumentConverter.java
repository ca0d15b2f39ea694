package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.command.ListenCommand.BodyMode;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.Templates;
import java.util.List;

/** Writes the document of a message that has met its listener's conditions. */
record DocumentConverter(
    ReceivedMessage kept, ObjectNode envelope, ListenCommand command, Templates.Filled filled) {
  /**
   * CouchDB's default {@code max_document_size}. It counts each value at its shortest spelling
   * ({@code couch_ejson_size.erl}), so never more than was sent, though it writes 1e9 out in full.
   */
  private static final int DOCUMENT_BYTES = 8_000_000;

  /** The body is read from the bytes of the kept message. */
  Conversion convert(Body body) {
    byte[] sent = kept.message().body();
    boolean raw = command.body() == BodyMode.RAW;
    // Such bytes are what a drop left of the content. They are packed again when they are sent.
    boolean redactedUnpacked = kept.alterations().unpacked();
    BodyFields content =
        switch (command.body()) {
          case AUTO -> BodyFields.of(body);
          case RAW -> BodyFields.raw(sent, ContentType.of(kept.message().properties()));
          case NONE -> BodyFields.omitted();
        };
    if (command.templates().readBody() && !content.isJson() && !isStorable(filled)) {
      return new Conversion.Refused(
          kept,
          "a template takes a value that CouchDB cannot store: NaN, too large a number, half of a surrogate pair, or too many levels");
    }
    boolean unpacked = redactedUnpacked || (command.body() == BodyMode.AUTO && body.isPacked());
    byte[] json = write(content, unpacked);
    if (json.length > DOCUMENT_BYTES && command.body() != BodyMode.NONE) {
      content = raw ? BodyFields.attached(sent) : BodyFields.attached(body);
      json = write(content, unpacked);
    }
    return new Conversion.Ready(kept, new NewDocument(kept.id(), json, content.attachments()));
  }

  private static boolean isStorable(Templates.Filled filled) {
    ArrayNode values = Json.array().add(filled.fields());
    filled.feeds().forEach(values::add);
    return JsonFidelity.of(new String(Json.bytes(values), UTF_8)) != JsonFidelity.NONE;
  }

  private byte[] write(BodyFields content, boolean unpacked) {
    ObjectNode fields = Json.object().put("_id", kept.id()).put("v", DocumentFields.VERSION);
    List<String> feeds =
        !filled.feeds().isEmpty()
            ? filled.feeds()
            : List.of(
                command.deadLetters()
                    ? "dead." + envelope.at("/failure/origin").asText()
                    : kept.message().routingKey());
    if (feeds.size() == 1) {
      fields.put("feed", feeds.get(0));
    } else {
      feeds.forEach(fields.putArray("feed")::add);
    }
    fields.setAll(envelope);
    if (!kept.message().headerTypes().isEmpty()) {
      fields.set(HeaderTypes.FIELD, kept.message().headerTypes());
    }
    if (unpacked) {
      fields.put("unpacked", true);
    }
    fields.setAll(content.fields());
    // Releases allowed templates the names header_types, exact_bytes and sent_as, so those win.
    return Json.bytes(fields.setAll(filled.fields()));
  }
}

package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.BodyFormat;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.spelling.JsonSpelling;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * A body in the form that a document holds it: its value, and what else it takes to give back the
 * sender's bytes. {@link StoredBody} reads it.
 *
 * @param fields {@code format}, and the fields that go with it
 */
record BodyFields(ObjectNode fields, Map<String, byte[]> attachments) {
  /** A larger body is an attachment. */
  static final int INLINE_BYTES = BodyText.STRING_BYTES;

  /** Up to this size, bytes that the value cannot give back stand beside it as base64. */
  private static final int INLINE_SENT_BYTES = 64 << 10;

  /** The best form for a body. */
  static BodyFields of(Body body) {
    BodyText text = body.text();
    String string = text.string();
    if (text.bytes().length > INLINE_BYTES) {
      return attached(body);
    }
    boolean keepsBytes = body.isPacked() || body.decodedFrom() != null;
    if (string == null) {
      return new BodyFields(base64(text.bytes()), Map.of()).keepingIf(keepsBytes, body);
    }
    Charset charset = text.type().charset();
    keepsBytes |=
        !charset.equals(UTF_8)
            && !(charset.canEncode() && Arrays.equals(string.getBytes(charset), text.bytes()));
    String bare = StrictText.withoutByteOrderMark(string);
    String json = bare.strip();
    JsonFidelity fidelity =
        json.startsWith("{") || json.startsWith("[") || text.type().claimsJson()
            ? JsonFidelity.of(bare)
            : JsonFidelity.NONE;
    if (fidelity == JsonFidelity.NONE) {
      return new BodyFields(format("text").put("body", string), Map.of())
          .keepingIf(keepsBytes, body);
    }
    // The JSON goes into the document as the text that it came as.
    ObjectNode fields = format("json").putRawValue("body", new RawValue(json));
    if (fidelity == JsonFidelity.CHANGED) {
      fields.put("original", string);
    } else if (!keepsBytes) {
      JsonNode note = JsonSpelling.noteOf(string);
      keepsBytes = note == null;
      if (note != null && !note.isMissingNode()) {
        fields.set(DocumentFields.SENT_AS, note);
      }
    }
    return new BodyFields(fields, Map.of()).keepingIf(keepsBytes, body);
  }

  /** The body's text as an attachment. */
  static BodyFields attached(Body body) {
    return attached(body.text().bytes())
        .keepingIf(body.isPacked() || body.decodedFrom() != null, body);
  }

  static BodyFields attached(byte[] bytes) {
    return new BodyFields(format("attachment"), Map.of("body", bytes));
  }

  /** A form that is the exact bytes, whatever the content type says. */
  static BodyFields raw(byte[] bytes, ContentType type) {
    if (bytes.length > INLINE_BYTES) {
      return attached(bytes);
    }
    String text = StrictText.decode(bytes, UTF_8);
    ObjectNode fields = text == null ? base64(bytes) : format("text").put("body", text);
    if (text != null && !type.charset().equals(UTF_8)) {
      fields.put(DocumentFields.EXACT_BYTES, true);
    }
    return new BodyFields(fields, Map.of());
  }

  static BodyFields omitted() {
    return new BodyFields(format("none"), Map.of());
  }

  boolean isJson() {
    return fields.path("format").asText().equals("json");
  }

  private BodyFields keepingIf(boolean needed, Body body) {
    if (!needed) {
      return this;
    }
    byte[] sent = body.asDeclared();
    ObjectNode kept = Json.object();
    BodyFormat format = body.decodedFrom();
    if (format != null) {
      kept.put("format", format.name());
    }
    if (fields.has("body")) {
      kept.put("check", JsonSpelling.check(new String(Json.bytes(fields.get("body")), UTF_8)));
    }
    fields.set(DocumentFields.SENT_AS, kept);
    if (sent.length <= INLINE_SENT_BYTES) {
      kept.put("base64", sent);
      return this;
    }
    Map<String, byte[]> all = new HashMap<>(attachments);
    all.put(DocumentFields.SENT_ATTACHMENT, sent);
    return new BodyFields(fields, all);
  }

  private static ObjectNode base64(byte[] bytes) {
    return format("base64").put("body", bytes);
  }

  private static ObjectNode format(String name) {
    return Json.object().put("format", name);
  }
}

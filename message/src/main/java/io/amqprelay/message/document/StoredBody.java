package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * A message's body in the form that a document holds it.
 *
 * @param fields {@code format}, and the fields that go with it
 */
@SuppressWarnings("ArrayRecordComponent") // Written, never compared.
record StoredBody(ObjectNode fields, byte @Nullable [] attachment) {
  /** A larger body is an attachment. */
  static final int INLINE_BYTES = 4 << 20;

  /** The best form for these bytes, which are the message's body or what it unpacked to. */
  static StoredBody of(String contentType, byte[] bytes) {
    if (bytes.length > INLINE_BYTES) {
      return attached(bytes);
    }
    String text = BodyText.decode(bytes, BodyText.charset(contentType));
    if (text == null) {
      return base64(bytes);
    }
    String json = BodyText.withoutByteOrderMark(text).strip();
    boolean container = json.startsWith("{") || json.startsWith("[");
    return switch (container || BodyText.claimsJson(contentType)
        ? JsonFidelity.of(BodyText.withoutByteOrderMark(text))
        : JsonFidelity.NONE) {
      case EXACT -> json(json, null);
      case CHANGED -> json(json, text);
      case NONE -> text(text);
    };
  }

  /** A form that gives back the exact bytes, whatever the content type says. */
  static StoredBody raw(byte[] bytes) {
    if (bytes.length > INLINE_BYTES) {
      return attached(bytes);
    }
    String text = BodyText.decode(bytes, UTF_8);
    return text == null ? base64(bytes) : text(text);
  }

  static StoredBody attached(byte[] bytes) {
    return new StoredBody(format("attachment"), bytes);
  }

  static StoredBody omitted() {
    return new StoredBody(format("none"), null);
  }

  boolean isJson() {
    return fields.path("format").asText().equals("json");
  }

  /** The JSON goes into the document as the text that it came as. */
  private static StoredBody json(String json, @Nullable String original) {
    ObjectNode fields = format("json").putRawValue("body", new RawValue(json));
    return new StoredBody(original == null ? fields : fields.put("original", original), null);
  }

  private static StoredBody text(String text) {
    return new StoredBody(format("text").put("body", text), null);
  }

  private static StoredBody base64(byte[] bytes) {
    return new StoredBody(format("base64").put("body", bytes), null);
  }

  private static ObjectNode format(String name) {
    return Json.object().put("format", name);
  }
}

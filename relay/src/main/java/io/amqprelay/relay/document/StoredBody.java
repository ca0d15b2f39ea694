package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import org.jspecify.annotations.Nullable;

/** A message's body in the form that a document holds it. */
sealed interface StoredBody {
  /** A larger body is an attachment. */
  int INLINE_BYTES = 4 << 20;

  /** Adds {@code format}, and the fields that go with it. */
  void addTo(ObjectNode document);

  /** The best form for these bytes, which are the message's body or what it unpacked to. */
  static StoredBody of(String contentType, byte[] bytes) {
    if (bytes.length > INLINE_BYTES) {
      return new Attached(bytes);
    }
    String text = BodyText.decode(bytes, BodyText.charset(contentType));
    if (text == null) {
      return new Binary(bytes);
    }
    String json = BodyText.withoutByteOrderMark(text).strip();
    boolean container = json.startsWith("{") || json.startsWith("[");
    return switch (container || BodyText.claimsJson(contentType)
        ? JsonFidelity.of(BodyText.withoutByteOrderMark(text))
        : JsonFidelity.NONE) {
      case EXACT -> new JsonValue(json, null);
      case CHANGED -> new JsonValue(json, text);
      case NONE -> new PlainText(text);
    };
  }

  /** A form that gives back the exact bytes, whatever the content type says. */
  static StoredBody raw(byte[] bytes) {
    if (bytes.length > INLINE_BYTES) {
      return new Attached(bytes);
    }
    String text = BodyText.decode(bytes, UTF_8);
    return text == null ? new Binary(bytes) : new PlainText(text);
  }

  /** JSON, which goes into the document as the text that it came as. */
  record JsonValue(String json, @Nullable String original) implements StoredBody {
    @Override
    public void addTo(ObjectNode document) {
      document.put("format", "json");
      document.putRawValue("body", new RawValue(json));
      if (original != null) {
        document.put("original", original);
      }
    }
  }

  record PlainText(String text) implements StoredBody {
    @Override
    public void addTo(ObjectNode document) {
      document.put("format", "text");
      document.put("body", text);
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Written, never compared.
  record Binary(byte[] bytes) implements StoredBody {
    @Override
    public void addTo(ObjectNode document) {
      document.put("format", "base64");
      document.put("body", bytes);
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Written, never compared.
  record Attached(byte[] bytes) implements StoredBody {
    @Override
    public void addTo(ObjectNode document) {
      document.put("format", "attachment");
    }
  }

  record Omitted() implements StoredBody {
    @Override
    public void addTo(ObjectNode document) {
      document.put("format", "none");
    }
  }
}

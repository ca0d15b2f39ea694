package io.amqprelay.message.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** Decodes text without replacing what is invalid. */
public final class StrictText {
  private StrictText() {}

  /** Null if the bytes are not text in that charset. */
  public static @Nullable String decode(byte[] bytes, Charset charset) {
    try {
      String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      // Some decoders let half of a surrogate pair through, which CouchDB refuses.
      return charset.equals(UTF_8) || UTF_8.newEncoder().canEncode(text) ? text : null;
    } catch (CharacterCodingException e) {
      return null;
    }
  }

  /** The bytes as a JSON string if they are UTF-8, else as {@code {"base64": ...}}. */
  public static JsonNode textOrBase64(byte[] bytes) {
    String text = decode(bytes, UTF_8);
    return text != null ? TextNode.valueOf(text) : Json.object().put("base64", bytes);
  }

  public static String withoutByteOrderMark(String text) {
    return text.startsWith("\ufeff") ? text.substring(1) : text;
  }

  /** The first characters of a text, with no surrogate pair cut in two. */
  public static String start(String text, int characters) {
    int[] kept = text.codePoints().limit(characters).toArray();
    return new String(kept, 0, kept.length);
  }
}

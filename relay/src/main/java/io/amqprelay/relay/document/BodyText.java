package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a message says of its body's text. */
public final class BodyText {
  private static final Pattern CHARSET =
      Pattern.compile("(?i);\\s*charset\\s*=\\s*\"?([\\w.:+-]+)");
  private static final Pattern JSON_TYPE = Pattern.compile("(?is)\\s*[^;]*[/+-]json\\s*(;.*)?");

  private BodyText() {}

  /** Null if the bytes are not text in that charset. */
  public static @Nullable String decode(byte[] bytes, Charset charset) {
    if (charset.equals(UTF_8)) {
      // Much faster than a decoder, but marks a fault with a character that text may have too.
      String text = new String(bytes, UTF_8);
      if (text.indexOf('\ufffd') < 0) {
        return text;
      }
    }
    try {
      String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      // Some decoders let half of a surrogate pair through, which CouchDB refuses.
      return charset.equals(UTF_8) || UTF_8.newEncoder().canEncode(text) ? text : null;
    } catch (CharacterCodingException e) {
      return null;
    }
  }

  /** The content type's charset. Task queues and Spring name it in the content encoding. */
  static Charset charset(AmqpMessage message) {
    String type = message.property("content_type");
    Matcher named = type.indexOf(';') < 0 ? null : CHARSET.matcher(type);
    String name =
        named != null && named.find()
            ? named.group(1)
            : message.property("content_encoding").strip();
    try {
      return name.isEmpty() || Compression.isPacking(name) ? UTF_8 : Charset.forName(name);
    } catch (IllegalArgumentException unknown) {
      return UTF_8;
    }
  }

  static boolean claimsJson(AmqpMessage message) {
    return JSON_TYPE.matcher(message.property("content_type")).matches();
  }

  static String withoutMark(String text) {
    return text.startsWith("\ufeff") ? text.substring(1) : text;
  }
}

package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a message says of its body's text. */
public final class Text {
  private static final Pattern CHARSET =
      Pattern.compile("(?i);\\s*charset\\s*=\\s*\"?([\\w.:+-]+)");
  private static final Pattern JSON_TYPE = Pattern.compile("(?is)\\s*[^;]*[/+-]json\\s*(;.*)?");

  private Text() {}

  /** Null if the bytes are not text in that charset. */
  public static @Nullable String decode(byte[] bytes, Charset charset) {
    try {
      return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      return null;
    }
  }

  /** The content type's charset. Task queues and Spring name it in the content encoding. */
  static Charset charset(Message message) {
    Matcher named = CHARSET.matcher(message.property("content_type"));
    String name = named.find() ? named.group(1) : message.property("content_encoding").strip();
    try {
      return name.isEmpty() || Packed.isPacking(name) ? UTF_8 : Charset.forName(name);
    } catch (IllegalArgumentException unknown) {
      return UTF_8;
    }
  }

  static boolean claimsJson(Message message) {
    return JSON_TYPE.matcher(message.property("content_type")).matches();
  }

  static String withoutMark(String text) {
    return text.startsWith("\ufeff") ? text.substring(1) : text;
  }
}

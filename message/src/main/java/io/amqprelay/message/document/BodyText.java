package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one decoder of message bodies, so that listeners, queries and gateways read a body alike. A
 * body is text in the charset that its message names, else in UTF-8. No charset is guessed.
 */
public final class BodyText {
  private static final Pattern CHARSET =
      Pattern.compile("(?i);\\s*charset\\s*=\\s*\"?([\\w.:+-]+)");
  private static final Pattern JSON_TYPE = Pattern.compile("(?is)\\s*[^;]*[/+-]json\\s*(;.*)?");

  private static final byte[] BOM = "\ufeff".getBytes(UTF_8);

  private BodyText() {}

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

  /** A parser that decodes as it reads, and fails on bytes that are not text in the charset. */
  public static JsonParser parser(JsonFactory json, InputStream body, Charset charset)
      throws IOException {
    PushbackReader text = new PushbackReader(new InputStreamReader(body, charset.newDecoder()));
    int first = text.read();
    if (first >= 0 && first != '\ufeff') {
      text.unread(first);
    }
    return json.createParser(text);
  }

  /** Whether the body is JSON that meets the filter's conditions. */
  public static boolean matches(Filter filter, byte[] body, String contentType) {
    try {
      return filter.matchesBody(
          parser(Json.MAPPER.getFactory(), new ByteArrayInputStream(body), charset(contentType)));
    } catch (IOException notJson) {
      return false;
    }
  }

  /** The condition sees a body that is not JSON as one string, if it is text that fits inline. */
  public static Verdict judge(Where where, JsonNode envelope, byte[] body, String contentType) {
    if (!where.readsBody()) {
      return where.judgeText(envelope, null);
    }
    Charset charset = charset(contentType);
    try (JsonParser json =
        charset.equals(UTF_8)
            ? Where.PARSERS.createParser(jsonInUtf8(body, charset))
            : parser(Where.PARSERS, new ByteArrayInputStream(body), charset)) {
      JsonToken first = json.nextToken();
      return first != null && (first.isStructStart() || claimsJson(contentType))
          ? where.judge(envelope, json)
          : where.judgeText(envelope, inlineText(body, charset));
    } catch (IOException notJson) {
      return where.judgeText(envelope, inlineText(body, charset));
    }
  }

  /** Empty, and so not JSON, if it cannot be JSON. UTF-8 is not copied, since it may be large. */
  static byte[] jsonInUtf8(byte[] bytes, Charset charset) {
    byte[] json;
    if (!charset.equals(UTF_8)) {
      json = withoutByteOrderMark(requireNonNullElse(decode(bytes, charset), "")).getBytes(UTF_8);
    } else if (Arrays.equals(bytes, 0, Math.min(bytes.length, BOM.length), BOM, 0, BOM.length)) {
      json = Arrays.copyOfRange(bytes, BOM.length, bytes.length);
    } else {
      json = bytes;
    }
    // From any other start Jackson would guess an encoding that the message does not name.
    return json.length > 0 && json[0] > 0 && (json.length == 1 || json[1] != 0)
        ? json
        : new byte[0];
  }

  /** Words to follow "not JSON". They quote nothing, since a reason is logged. */
  static String whereNotJson(IOException notJson, byte[] bytes, String contentType) {
    if (bytes.length == 0) {
      return ": it is empty";
    }
    // UTF-16 text is valid UTF-8 too, with a NUL in its first character.
    boolean hasNul = bytes[0] == 0 || (bytes.length > 1 && bytes[1] == 0);
    return notJson instanceof JsonProcessingException e && !hasNul
        ? Json.position(e.getLocation())
        : " in " + charset(contentType) + "; the content type must name any other charset";
  }

  /** Null if it is not text, or too large for a document to hold inline. */
  static @Nullable String inlineText(byte[] body, Charset charset) {
    return body.length > StoredBody.INLINE_BYTES ? null : decode(body, charset);
  }

  /** The charset that a content type names; UTF-8 if it names none that Java has. */
  public static Charset charset(String contentType) {
    Matcher named = CHARSET.matcher(contentType);
    return named.find() ? charsetNamed(named.group(1)) : UTF_8;
  }

  /** The content type, with the charset added if it is the content encoding that names it. */
  public static String contentType(@Nullable String type, @Nullable String encoding) {
    String given = requireNonNullElse(type, "");
    // Task queues and Spring put the charset there.
    Charset charset = encoding == null ? UTF_8 : charsetNamed(Compression.withoutPacking(encoding));
    return charset.equals(UTF_8) || CHARSET.matcher(given).find()
        ? given
        : (given.isEmpty() ? "text/plain" : given) + "; charset=" + charset.name();
  }

  /** The same, from a stored document's {@code properties}. */
  public static String contentType(JsonNode properties) {
    return contentType(
        properties.path("content_type").textValue(),
        properties.path("content_encoding").textValue());
  }

  private static Charset charsetNamed(String name) {
    try {
      // Looking up an unknown name is slow, and no name is common.
      return name.isEmpty() ? UTF_8 : Charset.forName(name);
    } catch (IllegalArgumentException unknown) {
      return UTF_8;
    }
  }

  public static boolean claimsJson(String contentType) {
    return JSON_TYPE.matcher(contentType).matches();
  }

  public static String withoutByteOrderMark(String text) {
    return text.startsWith("\ufeff") ? text.substring(1) : text;
  }
}

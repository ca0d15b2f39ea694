package io.amqprelay.message.body;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.Charset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A message's content type.
 *
 * @param text as in the message; empty if it has none
 */
public record ContentType(String text) {
  public static final ContentType JSON = new ContentType("application/json");

  private static final Pattern CHARSET =
      Pattern.compile("(?i);\\s*charset\\s*=\\s*\"?([\\w.:+-]+)");
  private static final Pattern JSON_TYPE = Pattern.compile("(?is)\\s*[^;]*[/+-]json\\s*(;.*)?");

  /** The content type, with the charset added if it is the content encoding that names it. */
  public static ContentType of(@Nullable String type, @Nullable String encoding) {
    String given = requireNonNullElse(type, "");
    // Task queues and Spring put the charset there.
    Charset charset = encoding == null ? UTF_8 : charsetNamed(Compression.withoutPacking(encoding));
    return new ContentType(
        charset.equals(UTF_8) || CHARSET.matcher(given).find()
            ? given
            : (given.isEmpty() ? "text/plain" : given) + "; charset=" + charset.name());
  }

  /** The content type that a stored document's {@code properties} declare. */
  public static ContentType of(JsonNode properties) {
    return of(
        properties.path("content_type").textValue(),
        properties.path("content_encoding").textValue());
  }

  /** The charset that it names; UTF-8 if it names none that Java has. */
  public Charset charset() {
    if (text.indexOf(';') < 0) {
      return UTF_8;
    }
    Matcher named = CHARSET.matcher(text);
    return named.find() ? charsetNamed(named.group(1)) : UTF_8;
  }

  private static Charset charsetNamed(String name) {
    try {
      // Looking up an unknown name is slow, and no name is common.
      return name.isEmpty() ? UTF_8 : Charset.forName(name);
    } catch (IllegalArgumentException unknown) {
      return UTF_8;
    }
  }

  public boolean claimsJson() {
    return JSON_TYPE.matcher(text).matches();
  }

  /** This type for the same text in UTF-8. */
  public ContentType inUtf8() {
    return charset().equals(UTF_8)
        ? this
        : new ContentType(text.replaceFirst("(?i)charset\\s*=[^;]+", "charset=utf-8"));
  }
}

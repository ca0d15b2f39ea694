package io.amqprelay.message.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import java.nio.charset.Charset;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds, for searches alone, the text in a body whose message does not name its charset. */
public final class UnnamedCharset {
  /** The WHATWG's "binary data bytes", by which browsers tell other content from text. */
  private static final CharMatcher BINARY =
      CharMatcher.inRange('\0', '\u001f').and(CharMatcher.noneOf("\t\n\f\r\u001b"));

  private static final Pattern WIDE = Pattern.compile("UTF-(16|32)");

  private UnnamedCharset() {}

  /** Whether a body has text in another charset than it declares. */
  public static boolean hasText(BodyText body) {
    return inUtf16(body) != null || inBytes(body) != null;
  }

  /** Null unless it starts as UTF-16 does. Such bytes may be valid UTF-8 too. */
  static @Nullable BodyText inUtf16(BodyText body) {
    byte[] start = body.start(4);
    if (start.length < 4 || WIDE.matcher(body.type().charset().name()).find()) {
      return null;
    } else if ((start[0] == -1 && start[1] == -2) || (start[0] == -2 && start[1] == -1)) {
      return firstText(body, UTF_16);
    } else if (start[0] > 0 && start[1] == 0 && start[3] == 0) {
      return firstText(body, UTF_16LE);
    }
    return start[0] == 0 && start[1] > 0 && start[2] == 0 ? firstText(body, UTF_16BE) : null;
  }

  /** In UTF-8 or else Latin-1, which agrees with most other charsets on ASCII; null if binary. */
  static @Nullable BodyText inBytes(BodyText body) {
    return firstText(body, UTF_8, ISO_8859_1);
  }

  private static @Nullable BodyText firstText(BodyText body, Charset... charsets) {
    return Stream.of(charsets)
        .map(body::in)
        .filter(text -> text.forEachPart(BINARY::matchesNoneOf))
        .findFirst()
        .orElse(null);
  }
}

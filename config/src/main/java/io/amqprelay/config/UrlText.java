package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.regex.Pattern;

/** The part of a URL after its host, as people paste it. */
public final class UrlText {
  private static final Pattern UNESCAPED = Pattern.compile("[\\p{Z}\\p{Cc}\"<>\\\\^`{|}\\[\\]]");

  private UrlText() {}

  /** Percent-encodes what no URL may hold, such as a space, as a browser does. Escapes stay. */
  public static String escape(String text) {
    // Brackets may stand in a query, though not in a path.
    int query = text.contains("?") ? text.indexOf('?') : text.length();
    return UNESCAPED
        .matcher(text)
        .replaceAll(
            found ->
                found.start() > query && found.group().matches("[\\[\\]]")
                    ? found.group()
                    : URLEncoder.encode(found.group(), UTF_8).replace("+", "%20"));
  }
}

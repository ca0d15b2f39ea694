package io.amqprelay.http.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads a query string. Javalin drops a value that it cannot decode, and a filter that is dropped
 * matches everything.
 */
final class QueryString {
  private QueryString() {}

  static Map<String, String> parse(@Nullable String query) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : query == null ? new String[0] : query.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      String name = decode(parts[0]);
      if (!pair.isEmpty()
          && parameters.put(name, parts.length == 2 ? decode(parts[1]) : "") != null) {
        throw new HttpError(400, name + ": is given twice");
      }
    }
    return parameters;
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException e) {
      throw new HttpError(400, "the query is not percent-encoded; write a % as %25");
    }
  }
}

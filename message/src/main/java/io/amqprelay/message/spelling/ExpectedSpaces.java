package io.amqprelay.message.spelling;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The spaces that are expected before a token: those that last stood at such a place, at the same
 * depth if there was one. So an indented text needs to note each level once. Not thread-safe.
 */
final class ExpectedSpaces {
  private static final int PLACES = 8;
  private static final int AFTER_COMMA = 1;
  private static final int AFTER_COLON = 2;

  private final String[] lastAt = new String[PLACES];
  private final Map<Integer, String> atDepth = new HashMap<>();

  /** {@code python} expects one space after each comma and colon; otherwise none is expected. */
  ExpectedSpaces(boolean python) {
    Arrays.fill(lastAt, "");
    lastAt[AFTER_COMMA] = python ? " " : "";
    lastAt[AFTER_COLON] = python ? " " : "";
  }

  String before(JsonTokens token) {
    int place = place(token);
    return atDepth.isEmpty()
        ? lastAt[place]
        : atDepth.getOrDefault(token.depth() * PLACES + place, lastAt[place]);
  }

  void expect(JsonTokens token, String space) {
    int place = place(token);
    lastAt[place] = space;
    atDepth.put(token.depth() * PLACES + place, space);
  }

  private static int place(JsonTokens token) {
    char kind = token.kind();
    return switch (token.previousKind()) {
      case ',' -> AFTER_COMMA;
      case ':' -> AFTER_COLON;
      case '[' -> kind == ']' ? 3 : 4;
      default -> kind == ']' ? 5 : kind == ':' ? 6 : kind == ',' ? 7 : 0;
    };
  }
}

package io.amqprelay.message.filter;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Literal parts with any run of characters between them, matched without regard to case. A match
 * reads each character of the text once and never backtracks.
 */
final class WildcardPattern {
  private final List<Literal> parts;
  private final @Nullable String literal;

  WildcardPattern(List<String> parts) {
    this.parts = parts.stream().map(Literal::new).toList();
    literal = parts.size() == 1 ? parts.get(0) : null;
  }

  /** Its text; null if it has a wildcard. */
  @Nullable String literal() {
    return literal;
  }

  boolean isLiteral() {
    return parts.size() == 1;
  }

  boolean matches(String text) {
    int at = parts.get(0).endAsPrefix(text);
    if (isLiteral()) {
      return at == text.length();
    }
    for (int i = 1; i < parts.size() - 1 && at >= 0; i++) {
      at = parts.get(i).endOfNext(text, at);
    }
    return at >= 0 && parts.get(parts.size() - 1).startAsSuffix(text) >= at;
  }

  /** Both ways, as {@link String#equalsIgnoreCase} does: Greek has two lower-case sigmas. */
  private static int fold(int codePoint) {
    return Character.toLowerCase(Character.toUpperCase(codePoint));
  }

  /** Each method gives an index into the text, or -1 for no match. */
  private static final class Literal {
    private final int[] letters;

    /** Knuth, Morris and Pratt's table: how much still matches after a mismatch. */
    private final int[] fallback;

    Literal(String literal) {
      letters = literal.codePoints().map(WildcardPattern::fold).toArray();
      fallback = new int[letters.length];
      for (int i = 1; i < letters.length; i++) {
        fallback[i] = advance(fallback[i - 1], letters[i]);
      }
    }

    private int advance(int matched, int letter) {
      while (matched > 0 && letters[matched] != letter) {
        matched = fallback[matched - 1];
      }
      return letters[matched] == letter ? matched + 1 : 0;
    }

    int endAsPrefix(String text) {
      int at = 0;
      for (int letter : letters) {
        if (at == text.length() || fold(text.codePointAt(at)) != letter) {
          return -1;
        }
        at += Character.charCount(text.codePointAt(at));
      }
      return at;
    }

    int endOfNext(String text, int from) {
      int at = from;
      int matched = 0;
      while (matched < letters.length && at < text.length()) {
        int codePoint = text.codePointAt(at);
        matched = advance(matched, fold(codePoint));
        at += Character.charCount(codePoint);
      }
      return matched == letters.length ? at : -1;
    }

    int startAsSuffix(String text) {
      int at = text.length();
      for (int i = letters.length - 1; i >= 0; i--) {
        if (at == 0 || fold(text.codePointBefore(at)) != letters[i]) {
          return -1;
        }
        at -= Character.charCount(text.codePointBefore(at));
      }
      return at;
    }
  }
}

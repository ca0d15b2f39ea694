package io.amqprelay.message.spelling;

import io.amqprelay.message.json.JsonNumber;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Walks the tokens of valid JSON text, punctuation included. Jackson's parser would not tell the
 * spaces before a token, nor how a string was escaped. Not thread-safe.
 */
final class JsonTokens {
  /** The kind of the token after the last. */
  static final char END = '$';

  private static final int FNV_PRIME = 0x01000193;

  private final String json;
  private int spaceStart;
  private int start;
  private int end;
  private int depth;
  private char kind = END;
  private char previous;
  private boolean escaped;
  private boolean ascii;
  private @Nullable String standard;
  private int hash = 0x811c9dc5;

  JsonTokens(String json) {
    this.json = json;
  }

  /** Moves to the next token, and returns its {@link #kind}. */
  char next() {
    previous = kind;
    depth += kind == '[' ? 1 : 0;
    spaceStart = end;
    start = end;
    while (start < json.length() && isSpace(json.charAt(start))) {
      start++;
    }
    standard = null;
    end = start;
    if (start == json.length()) {
      kind = END;
      return kind;
    }
    char first = json.charAt(end++);
    kind =
        first == '{'
            ? '['
            : first == '}' ? ']' : first == '"' || isPunctuation(first) ? first : '0';
    depth -= kind == ']' ? 1 : 0;
    if (kind == '"') {
      readString();
    } else if (kind == '0') {
      readWord(first);
    }
    if (standard == null) {
      addToHash(json, start, end);
    } else {
      addToHash(standard, 0, standard.length());
    }
    return kind;
  }

  private static boolean isSpace(char c) {
    return c <= ' ' || c == '\ufeff';
  }

  private static boolean isPunctuation(char c) {
    return c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}';
  }

  private void readString() {
    escaped = false;
    ascii = true;
    for (char c = json.charAt(end++); c != '"'; c = json.charAt(end++)) {
      if (c == '\\') {
        escaped = true;
        end++;
      } else if (c > '~') {
        ascii = false;
      }
    }
    standard = escaped ? respell(false) : null;
  }

  private void readWord(char first) {
    boolean digitsOnly = first != '-';
    while (end < json.length() && !isSpace(json.charAt(end)) && !isPunctuation(json.charAt(end))) {
      char c = json.charAt(end++);
      digitsOnly &= c >= '0' && c <= '9';
    }
    standard = first <= '9' && !digitsOnly ? JsonNumber.standard(text()) : null;
  }

  private void addToHash(String text, int from, int to) {
    for (int i = from; i < to; i++) {
      hash = (hash ^ text.charAt(i)) * FNV_PRIME;
    }
  }

  /**
   * The string with the escapes that JSON needs, in their short forms, and on request all but
   * ASCII.
   */
  private String respell(boolean asciiOnly) {
    StringBuilder out = new StringBuilder(end - start).append('"');
    int at = start + 1;
    while (at < end - 1) {
      char c = json.charAt(at++);
      if (c == '\\') {
        c = json.charAt(at++);
        if (c == 'u') {
          c = (char) HexFormat.fromHexDigits(json, at, at + 4);
          at += 4;
        } else {
          c = "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(c));
        }
      }
      int shortForm = c > '\\' ? -1 : "\"\\\b\f\n\r\t".indexOf(c);
      if (shortForm >= 0) {
        out.append('\\').append("\"\\bfnrt".charAt(shortForm));
      } else if (c < ' ' || (asciiOnly && c > '~')) {
        out.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        out.append(c);
      }
    }
    return out.append('"').toString();
  }

  /**
   * {@code [} for either opening bracket and {@code ]} for either closing one, {@code "} for a
   * string, {@code 0} for any other value, or else the comma, the colon or {@link #END}.
   */
  char kind() {
    return kind;
  }

  char previousKind() {
    return previous;
  }

  /** How many lists and objects are open around the token. */
  int depth() {
    return depth;
  }

  String text() {
    return json.substring(start, end);
  }

  /** What stands between the last token and this one. */
  String space() {
    return json.substring(spaceStart, start);
  }

  boolean hasSpace(String space) {
    return space.length() == start - spaceStart
        && (space.isEmpty() || json.startsWith(space, spaceStart));
  }

  /** The token's value in its standard spelling, with or without escapes for all but ASCII. */
  String standard(boolean asciiOnly) {
    if (kind == '"' && asciiOnly && (escaped || !ascii)) {
      return respell(true);
    }
    return standard != null ? standard : text();
  }

  boolean isStandard(boolean asciiOnly) {
    boolean plain = standard == null && (kind != '"' || ascii || !asciiOnly);
    return plain || standard(asciiOnly).equals(text());
  }

  /** A hash of the tokens so far in their standard spelling. */
  int hash() {
    return hash;
  }
}

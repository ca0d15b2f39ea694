package io.amqprelay.message.path;

import io.amqprelay.message.json.ConfigException;

/** A template or a filter that is being parsed, and how far the parser has come. */
public final class TextScanner {
  private final String text;
  private final String key;
  private int index;

  /** Errors start with {@code key}, which says where the user wrote the text. */
  public TextScanner(String text, String key) {
    this.text = text;
    this.key = key;
  }

  public int index() {
    return index;
  }

  public boolean atEnd() {
    return index == text.length();
  }

  /** Whether the text ends here, or goes on with one of these characters. */
  public boolean stopsAt(String characters) {
    return atEnd() || characters.indexOf(text.charAt(index)) >= 0;
  }

  public boolean startsWith(String expected) {
    return text.startsWith(expected, index);
  }

  /** Moves past {@code expected} if it is next. */
  public boolean take(String expected) {
    boolean found = startsWith(expected);
    index += found ? expected.length() : 0;
    return found;
  }

  public char next() {
    return text.charAt(index++);
  }

  public void skipSpaces() {
    while (!atEnd() && Character.isWhitespace(text.charAt(index))) {
      index++;
    }
  }

  /**
   * Reads up to the first of {@code stops}. A backslash makes the next character literal. Spaces at
   * the end are dropped, unless one of {@code keepSpacesBefore} follows them.
   */
  public String literal(String stops, String keepSpacesBefore) {
    StringBuilder literal = new StringBuilder();
    int trimmedLength = 0;
    while (!stopsAt(stops)) {
      boolean escaped = take("\\");
      if (atEnd()) {
        throw error(index - 1, "a backslash needs a character after it");
      }
      char next = next();
      literal.append(next);
      if (escaped || !Character.isWhitespace(next)) {
        trimmedLength = literal.length();
      }
    }
    return !atEnd() && stopsAt(keepSpacesBefore)
        ? literal.toString()
        : literal.substring(0, trimmedLength);
  }

  public ConfigException error(String problem) {
    return error(index, problem);
  }

  /** The position in the message counts characters from 1. */
  public ConfigException error(int at, String problem) {
    return new ConfigException(
        key, "at position " + (text.codePointCount(0, at) + 1) + ", " + problem);
  }
}

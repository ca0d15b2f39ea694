package io.amqprelay.message.filter;

import io.amqprelay.message.json.ConfigException;
import java.util.List;

/**
 * An AMQP topic pattern: of the words between dots, {@code *} is one and {@code #} is any number.
 */
public record TopicPattern(List<String> words) {
  public static final int MAX_CHARACTERS = 255;

  /**
   * A broker takes {@code orders*} literally, which is never what was meant, so it is refused.
   *
   * @throws ConfigException starting with {@code key}
   */
  public static TopicPattern parse(String text, String key) {
    if (text.isEmpty() || text.length() > MAX_CHARACTERS) {
      throw new ConfigException(
          key, "must have 1 to " + MAX_CHARACTERS + " characters, such as orders.* or #");
    }
    List<String> words = split(text);
    for (String word : words) {
      if (!isWildcard(word) && (word.contains("*") || word.contains("#"))) {
        throw new ConfigException(
            key, "in " + text + ", a * or # must be a whole word between dots, as in orders.*");
      }
    }
    return new TopicPattern(words);
  }

  /** As in RabbitMQ, the empty name has no words. */
  private static List<String> split(String name) {
    return name.isEmpty() ? List.of() : List.of(name.split("\\.", -1));
  }

  private static boolean isWildcard(String word) {
    return word.equals("*") || word.equals("#");
  }

  public boolean matches(String name) {
    List<String> given = split(name);
    int next = 0;
    int lastHash = -1;
    int afterHash = 0;
    for (int at = 0; at < given.size(); ) {
      String word = next < words.size() ? words.get(next) : null;
      if ("#".equals(word)) {
        lastHash = next++;
        afterHash = at;
      } else if ("*".equals(word) || given.get(at).equals(word)) {
        next++;
        at++;
      } else if (lastHash >= 0) {
        // The last # takes one more word.
        next = lastHash + 1;
        at = ++afterHash;
      } else {
        return false;
      }
    }
    return words.stream().skip(next).allMatch("#"::equals);
  }

  /** The words that every matching name has. */
  public List<String> literalWords() {
    return words.stream().filter(word -> !isWildcard(word)).toList();
  }

  /** The words before the first wildcard, with which every matching name starts. */
  public List<String> literalStart() {
    return words.stream().takeWhile(word -> !isWildcard(word)).toList();
  }

  @Override
  public String toString() {
    return String.join(".", words);
  }
}

package io.amqprelay.message.select;

import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.words.Words;
import java.util.HashSet;
import java.util.Set;

/** The different words of some values, up to a limit on their size. Not thread-safe. */
public final class WordSet implements BodyValues.Visitor {
  private static final int BYTES_OF_EACH = 80;

  private final Set<String> words = new HashSet<>();
  private final long mostBytes;
  private long bytes;

  public WordSet(long mostBytes) {
    this.mostBytes = mostBytes;
  }

  @Override
  public void text(String value) {
    if (isComplete()) {
      Words.forEach(value, this::add);
    }
  }

  @Override
  public void number(String value) {
    text(value);
  }

  @Override
  public void piece(String part, boolean isFirst) {
    text(part);
  }

  /** The words stay, since a word too many only makes a search look at the message. */
  @Override
  public void takeBack() {}

  /** Notes if a body may have other words than those that it gave. */
  public void addMarkOf(BodyValues.Kind body) {
    if (body == BodyValues.Kind.UNKNOWN_CHARSET || body == BodyValues.Kind.PARTLY_READ) {
      add(markOf(body));
    }
  }

  /** No word has a colon. */
  static String markOf(BodyValues.Kind body) {
    return "body:" + body.name();
  }

  public void add(String word) {
    if (isComplete() && words.add(word)) {
      bytes += BYTES_OF_EACH + word.length();
    }
  }

  /** False once it has met its limit, and so lacks words. */
  public boolean isComplete() {
    return bytes <= mostBytes;
  }

  public Set<String> words() {
    return words;
  }
}

package io.amqprelay.message.body;

import io.amqprelay.message.words.Words;

/**
 * Hands texts of any length to a visitor: a short one whole, and a long one in pieces that are cut
 * between words. Not thread-safe.
 */
final class TextPieces implements LongStrings.Handler {
  private static final int PIECE = 64 << 10;

  /** A word that fills a piece is cut so that both parts are longer than any search. */
  private static final int REST_OF_WORD = 16 << 10;

  private final BodyValues.Visitor visitor;
  private final StringBuilder text = new StringBuilder(0);
  private boolean isFirst = true;

  TextPieces(BodyValues.Visitor visitor) {
    this.visitor = visitor;
  }

  @Override
  public void add(String part) {
    text.append(part);
    if (text.length() > PIECE) {
      int end = text.length() - 1;
      while (end > 0 && !Words.mayCutBefore(text.charAt(end))) {
        end--;
      }
      end = end > 0 ? end : text.length() - REST_OF_WORD;
      visitor.piece(text.substring(0, end), isFirst);
      text.delete(0, end);
      isFirst = false;
    }
  }

  @Override
  public String end() {
    if (isFirst) {
      visitor.text(text.toString());
    } else {
      visitor.piece(text.toString(), false);
    }
    text.setLength(0);
    isFirst = true;
    return "";
  }
}

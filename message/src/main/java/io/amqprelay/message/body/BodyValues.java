package io.amqprelay.message.body;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.amqprelay.message.where.Where;
import io.amqprelay.message.words.Words;
import java.io.IOException;
import java.io.Reader;

/** Hands over the values of a body, with memory that does not grow with its size. */
public final class BodyValues {
  private static final int PIECE = 64 << 10;

  /** Pieces overlap by so many characters, so that a phrase is whole in one of them. */
  private static final int OVERLAP = 4 << 10;

  /** Takes values. Keys and nulls are none. */
  public interface Visitor {
    void text(String value);

    /** Gets the spelling of {@link Words#number}. */
    void number(String value);

    /** Gets a part of a text that is too long to hold. */
    void piece(String part);
  }

  /** What a body has turned out to be. */
  public enum Kind {
    JSON,
    TEXT,
    BINARY,
    /**
     * JSON with a string too long to hold. Its words were handed over in pieces, but not every
     * value.
     */
    LONG_STRING
  }

  private BodyValues() {}

  /** A text that is not JSON is one value. */
  public static Kind forEach(BodyText body, Visitor visitor) {
    Kind kind =
        body.parse(
            Where.PARSERS,
            json -> ofJson(json, visitor),
            e -> e instanceof StreamConstraintsException ? Kind.LONG_STRING : Kind.TEXT);
    if (kind == Kind.JSON) {
      return kind;
    }
    String whole = body.string();
    if (whole != null) {
      visitor.text(whole);
      return Kind.TEXT;
    }
    return body.decode(text -> inPieces(text, visitor)) ? kind : Kind.BINARY;
  }

  private static Kind ofJson(JsonParser json, Visitor visitor) throws IOException {
    if (json.nextToken() == null) {
      return Kind.TEXT;
    }
    forEach(json, visitor);
    return json.nextToken() == null ? Kind.JSON : Kind.TEXT;
  }

  /** Reads the value that starts at the parser's token, and stops on its last token. */
  public static void forEach(JsonParser json, Visitor visitor) throws IOException {
    int depth = 0;
    for (JsonToken token = json.currentToken(); ; token = json.nextToken()) {
      if (token.isNumeric()) {
        visitor.number(Words.number(json.getText()));
      } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
        visitor.text(json.getText());
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return;
      }
    }
  }

  private static void inPieces(Reader text, Visitor visitor) throws IOException {
    StringBuilder piece = new StringBuilder();
    char[] buffer = new char[PIECE];
    for (int read = text.read(buffer); read >= 0; read = text.read(buffer)) {
      piece.append(buffer, 0, read);
      if (piece.length() >= PIECE) {
        int end = gapBefore(piece, piece.length() - 1);
        visitor.piece(piece.substring(0, end));
        piece.delete(0, gapBefore(piece, end - OVERLAP));
      }
    }
    visitor.piece(piece.toString());
  }

  /**
   * A place between two words at or shortly before an index; the index itself within a very long
   * word.
   */
  private static int gapBefore(CharSequence text, int index) {
    for (int at = index; at > index - OVERLAP; at--) {
      if (text.charAt(at) < 128 && !Character.isLetterOrDigit(text.charAt(at))) {
        return at;
      }
    }
    return index;
  }
}

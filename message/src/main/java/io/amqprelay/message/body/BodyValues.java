package io.amqprelay.message.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.words.Words;
import java.io.IOException;

/** Hands over the values of a body, with memory that does not grow with its size. */
public final class BodyValues {
  /** Takes values. Keys and nulls are none. */
  public interface Visitor {
    void text(String value);

    /** Gets the spelling of {@link Words#number}. */
    void number(String value);

    /** Gets the next part of a text that is too long to hold. */
    void piece(String part, boolean isFirst);

    /** All that it got so far were no values: the body only began as JSON, or as text. */
    void takeBack();
  }

  /** What a body has turned out to be. */
  public enum Kind {
    /** JSON in its declared charset. */
    JSON,
    TEXT,
    BINARY,
    /** Text in an unknown charset. It was read as Latin-1, so only its ASCII is certain. */
    UNKNOWN_CHARSET,
    /** It starts as JSON does, and may have values that could not be read. */
    PARTLY_READ
  }

  private final Visitor visitor;
  private boolean startsAsJson;

  private BodyValues(Visitor visitor) {
    this.visitor = visitor;
  }

  /** A text that is not JSON is one value. The visitor must have got nothing else before. */
  public static Kind forEach(BodyText body, Visitor visitor) {
    return new BodyValues(visitor).read(body);
  }

  private Kind read(BodyText body) {
    Kind kind = readJson(body);
    if (kind != Kind.TEXT) {
      return kind;
    }
    BodyText guess = UnnamedCharset.inUtf16(body);
    if (guess == null) {
      if (readText(body)) {
        return Kind.TEXT;
      }
      guess = UnnamedCharset.inBytes(body);
    }
    return guess == null ? Kind.BINARY : readGuess(guess);
  }

  private Kind readGuess(BodyText guess) {
    Kind kind = readJson(guess);
    if (kind == Kind.TEXT) {
      readText(guess);
    }
    // In some charsets a character's second byte is a backslash, which breaks the JSON.
    if (kind == Kind.PARTLY_READ || (kind == Kind.TEXT && startsAsJson)) {
      return Kind.PARTLY_READ;
    }
    return guess.type().charset().equals(ISO_8859_1) ? Kind.UNKNOWN_CHARSET : Kind.TEXT;
  }

  /** Gives {@code TEXT}, and leaves the visitor with nothing, if the body is not JSON. */
  private Kind readJson(BodyText body) {
    startsAsJson = false;
    Kind kind =
        body.parseShortened(
            new TextPieces(visitor),
            this::readJson,
            e ->
                startsAsJson && e instanceof StreamConstraintsException
                    ? Kind.PARTLY_READ
                    : Kind.TEXT);
    if (kind == Kind.TEXT) {
      visitor.takeBack();
    }
    return kind;
  }

  private Kind readJson(JsonParser json) throws IOException {
    JsonToken first = json.nextToken();
    if (first == null) {
      return Kind.TEXT;
    }
    startsAsJson = first.isStructStart();
    int depth = 0;
    for (JsonToken token = first; ; token = json.nextToken()) {
      if (token.isNumeric()) {
        visitor.number(Words.number(json.getText()));
      } else if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
        visitor.text(json.getText());
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return json.nextToken() == null ? Kind.JSON : Kind.TEXT;
      }
    }
  }

  /** Returns false, and leaves the visitor with nothing, if the bytes are not text. */
  private boolean readText(BodyText body) {
    String whole = body.isWithin(LongStrings.CHARACTERS) ? body.string() : null;
    if (whole != null) {
      visitor.text(StrictText.withoutByteOrderMark(whole));
      return true;
    }
    TextPieces pieces = new TextPieces(visitor);
    boolean isText =
        body.forEachPart(
            part -> {
              pieces.add(part);
              return true;
            });
    if (isText) {
      pieces.end();
    } else {
      visitor.takeBack();
    }
    return isText;
  }
}

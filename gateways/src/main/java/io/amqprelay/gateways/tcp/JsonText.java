package io.amqprelay.gateways.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.amqprelay.message.json.StrictText;
import java.io.IOException;
import java.util.regex.Pattern;

/**
 * JSON handled as text and never as a tree, so that numbers keep their digits, and a megabyte of
 * {@code []} takes a megabyte.
 */
public final class JsonText {
  private static final int DEPTH = 1_000;

  private static final Pattern LITERAL =
      Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?|true|false|null");

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(DEPTH)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private static final JsonFactory WITH_NAN =
      FACTORY.rebuild().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  /** Reads the value whose first token the parser is at, up to its last token. */
  public interface Reading<T> {
    T from(JsonParser parser) throws IOException;
  }

  private JsonText() {}

  /**
   * Reads text that is exactly one JSON value, or throws {@link BadInputException} that names it.
   */
  public static <T> T read(String what, String text, Reading<T> reading) {
    return read(FACTORY, what, text, reading);
  }

  /**
   * Checks one value of JSON as Python writes it, where a number may be {@code NaN}, {@code
   * Infinity} or {@code -Infinity}. Returns it with no space around it.
   */
  public static String pythonValue(String what, String text) {
    return read(
        WITH_NAN,
        what,
        text,
        parser -> {
          while (true) {
            // Jackson takes these spellings too, and a subscriber in Python would not.
            if (parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
                && (parser.getText().startsWith("+") || parser.getText().endsWith("INF"))) {
              throw new JsonParseException(parser, "not a number");
            } else if (parser.getParsingContext().inRoot()) {
              parser.finishToken();
              return text.strip();
            }
            parser.nextToken();
          }
        });
  }

  /** Whether a topic is spelt like a JSON number, {@code true}, {@code false} or {@code null}. */
  public static boolean isLiteral(String topic) {
    return LITERAL.matcher(topic).matches();
  }

  private static <T> T read(JsonFactory factory, String what, String text, Reading<T> reading) {
    try (JsonParser parser = factory.createParser(text)) {
      try {
        if (parser.nextToken() == null) {
          throw new BadInputException(what + " is empty");
        }
        T value = reading.from(parser);
        if (parser.nextToken() != null) {
          throw new BadInputException(what + " goes on after its JSON value");
        }
        return value;
      } catch (StreamConstraintsException e) {
        throw new BadInputException(what + " nests deeper than " + DEPTH + " levels");
      } catch (IOException e) {
        throw new BadInputException(
            what + " is not JSON, near character " + at(parser.currentLocation()));
      }
    } catch (IOException e) {
      throw new IllegalStateException("a string cannot fail to be read", e);
    }
  }

  /** Passes over the value that the parser is at, and returns it as the text spells it. */
  public static String value(JsonParser parser, String text) throws IOException {
    int start = at(parser.currentTokenLocation());
    if (parser.currentToken().isNumeric()) {
      // At the root, the parser has also taken the space after a number.
      return parser.getText();
    }
    parser.skipChildren().finishToken();
    return text.substring(start, at(parser.currentLocation()));
  }

  private static int at(JsonLocation location) {
    return (int) location.getCharOffset();
  }

  public static String quote(String text) {
    var quoted = new StringBuilder(text.length() + 2).append('"');
    JsonStringEncoder.getInstance().quoteAsString(text, quoted);
    return quoted.append('"').toString();
  }

  /** Decodes UTF-8, or throws {@link BadInputException} that names it. */
  public static String utf8(String what, byte[] bytes) {
    String text = StrictText.decode(bytes, UTF_8);
    if (text == null) {
      throw new BadInputException(what + " is not UTF-8");
    }
    return text;
  }
}

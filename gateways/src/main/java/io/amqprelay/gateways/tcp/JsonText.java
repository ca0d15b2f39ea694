package io.amqprelay.gateways.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.amqprelay.relay.document.BodyText;
import java.io.IOException;

/**
 * JSON handled as text and never as a tree, so that numbers keep their digits, and a megabyte of
 * {@code []} takes a megabyte.
 */
public final class JsonText {
  private static final int DEPTH = 1_000;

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

  /** Reads the value whose first token the parser is at, up to its last token. */
  public interface Reading<T> {
    T from(JsonParser parser) throws IOException;
  }

  private JsonText() {}

  /**
   * Reads text that is exactly one JSON value, or throws {@link BadInputException} that names it.
   */
  public static <T> T read(String what, String text, Reading<T> reading) {
    try (JsonParser parser = FACTORY.createParser(text)) {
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
    String text = BodyText.decode(bytes, UTF_8);
    if (text == null) {
      throw new BadInputException(what + " is not UTF-8");
    }
    return text;
  }
}

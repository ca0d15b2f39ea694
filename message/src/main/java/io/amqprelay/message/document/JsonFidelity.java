package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.amqprelay.message.json.JsonNumber;
import java.io.IOException;
import java.math.BigDecimal;

/** What CouchDB would make of a text as JSON. It is found in one pass, and builds no tree. */
enum JsonFidelity {
  /** It would give back the same value. */
  EXACT,
  /** It would round a number, or drop a repeated key. */
  CHANGED,
  /** It is not JSON, or CouchDB would refuse it. */
  NONE;

  private static final int DEPTH = 200;

  /** Up to this length a number is within a double's range, and a decimal survives as one. */
  private static final int SAFE_DIGITS = 15;

  private static final JsonFactory PARSERS =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(DEPTH)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .build();

  static JsonFidelity of(String text) {
    JsonFidelity fidelity = scan(text, true);
    return fidelity == NONE && scan(text, false) != NONE ? CHANGED : fidelity;
  }

  static boolean hasRepeatedKey(String text) {
    return scan(text, true) == NONE && scan(text, false) != NONE;
  }

  private static JsonFidelity scan(String text, boolean uniqueKeys) {
    boolean escapes = text.contains("\\u");
    try (JsonParser parser = PARSERS.createParser(text)) {
      parser.configure(StreamReadFeature.STRICT_DUPLICATE_DETECTION.mappedFeature(), uniqueKeys);
      JsonFidelity worst = EXACT;
      do {
        JsonToken token = parser.nextToken();
        JsonFidelity fidelity = token == null ? NONE : ofToken(token, parser, escapes);
        worst = fidelity.compareTo(worst) > 0 ? fidelity : worst;
      } while (worst != NONE && !parser.getParsingContext().inRoot());
      return worst != NONE && parser.nextToken() == null ? worst : NONE;
    } catch (IOException | NumberFormatException notJson) {
      return NONE;
    }
  }

  private static JsonFidelity ofToken(JsonToken token, JsonParser parser, boolean escapes)
      throws IOException {
    return switch (token) {
      case FIELD_NAME, VALUE_STRING ->
          escapes && !UTF_8.newEncoder().canEncode(parser.getText()) ? NONE : EXACT;
      case VALUE_NUMBER_INT ->
          parser.getTextLength() <= SAFE_DIGITS || Double.isFinite(parser.getDoubleValue())
              ? EXACT
              : NONE;
      case VALUE_NUMBER_FLOAT -> ofDecimal(parser.getText());
      default -> EXACT;
    };
  }

  private static JsonFidelity ofDecimal(String digits) {
    if (digits.length() <= SAFE_DIGITS && digits.indexOf('e') < 0 && digits.indexOf('E') < 0) {
      return EXACT;
    }
    double value = Double.parseDouble(digits);
    if (!Double.isFinite(value)) {
      return NONE;
    }
    BigDecimal shortest = new BigDecimal(JsonNumber.standard(digits));
    return shortest.compareTo(new BigDecimal(digits)) == 0 ? EXACT : CHANGED;
  }
}

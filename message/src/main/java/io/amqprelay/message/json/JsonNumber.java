package io.amqprelay.message.json;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;

/** One spelling for each JSON number, however a sender, CouchDB or Jackson wrote it. */
public final class JsonNumber {
  /** Up to this length, a decimal has no digit that a double would lose. */
  private static final int SAFE_LENGTH = 15;

  private JsonNumber() {}

  /**
   * A whole number's digits; for any other the shortest that give its double, laid out as by
   * JavaScript, with {@code .0} after a whole value. Stored documents depend on this spelling.
   */
  public static String standard(String number) {
    boolean exponent = number.indexOf('e') >= 0 || number.indexOf('E') >= 0;
    if (!exponent && number.indexOf('.') < 0) {
      return number.equals("-0") ? "0" : number;
    }
    if (!exponent
        && number.length() <= SAFE_LENGTH
        && !number.endsWith("0")
        && !number.contains("0.000000")) {
      return number;
    }
    double value = Double.parseDouble(number);
    double size = Math.abs(value);
    if (Double.isInfinite(value)) {
      return number;
    } else if (size < Double.MIN_NORMAL) {
      // CouchDB gives these back as 0.0.
      return "0.0";
    }
    BigDecimal shortest = new BigDecimal(NumberOutput.toString(value, true)).stripTrailingZeros();
    if (size < 1e-6 || size >= 1e21) {
      return shortest.toString().replace('E', 'e');
    }
    return shortest.scale() > 0 ? shortest.toPlainString() : shortest.toPlainString() + ".0";
  }
}

package io.amqprelay.message.filter;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.json.JsonNumber;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that is true or false of one JSON value. */
sealed interface Condition {
  /**
   * The step leads to a value of which all of {@code inner} hold or, if {@code negated}, not all.
   */
  record Inside(PathStep step, boolean negated, List<Condition> inner) implements Condition {}

  /** A condition that the value's first token decides. */
  sealed interface Leaf extends Condition {
    /** Leaves the parser where it is. */
    boolean holds(JsonParser value) throws IOException;
  }

  record Present() implements Leaf {
    @Override
    public boolean holds(JsonParser value) {
      return !value.hasToken(JsonToken.VALUE_NULL);
    }
  }

  /** {@code number} is the pattern's value, if it is a number. */
  record Equal(WildcardPattern pattern, @Nullable BigDecimal number) implements Leaf {
    @Override
    public boolean holds(JsonParser value) throws IOException {
      JsonToken token = value.currentToken();
      if (token.isNumeric() && number != null) {
        return compares(value.getText(), 0, number);
      }
      // Otherwise name=n% would match a null name, by its spelling.
      boolean comparable =
          token == JsonToken.VALUE_NULL ? pattern.isLiteral() : token.isScalarValue();
      // CouchDB spells a number its own way, so the sender's spelling must not decide.
      return comparable
          && pattern.matches(
              token.isNumeric() ? JsonNumber.standard(value.getText()) : value.getText());
    }
  }

  /** A number that is greater ({@code sign} 1) or less (-1) than the bound. */
  record Comparison(int sign, BigDecimal bound) implements Leaf {
    @Override
    public boolean holds(JsonParser value) throws IOException {
      return value.currentToken().isNumeric() && compares(value.getText(), sign, bound);
    }
  }

  /**
   * Whether the number is less than (-1), equal to (0) or greater than (1) the other. NaN is none.
   */
  private static boolean compares(String number, int sign, BigDecimal other) {
    try {
      return new BigDecimal(number).compareTo(other) == sign;
    } catch (NumberFormatException notFiniteOrHugeExponent) {
      return Math.signum(
              Double.parseDouble(number.replace("INF", "Infinity")) - other.doubleValue())
          == sign;
    }
  }
}

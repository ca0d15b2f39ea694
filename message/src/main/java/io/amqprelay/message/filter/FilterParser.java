package io.amqprelay.message.filter;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.PathStep;
import io.amqprelay.message.path.TextScanner;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a filter's string into conditions.
 *
 * <pre>
 * filter = clause { "&amp;" clause }
 * clause = path [ ("=" | "!=") (text | "(" filter ")") | ("&gt;" | "&lt;") number ]
 * </pre>
 */
final class FilterParser {
  private static final int MAX_CHARACTERS = 4096;
  private static final int MAX_LEVELS = 16;
  private static final String AFTER_PATH = "=!<>&()";

  private final TextScanner scanner;

  /** How many parentheses are open. */
  private int depth;

  private FilterParser(TextScanner scanner) {
    this.scanner = scanner;
  }

  static List<Condition> parse(String text, String key) {
    if (text.codePointCount(0, text.length()) > MAX_CHARACTERS) {
      throw new ConfigException(key, "is longer than " + MAX_CHARACTERS + " characters");
    }
    TextScanner scanner = new TextScanner(text, key);
    List<Condition> conditions = text.isBlank() ? List.of() : new FilterParser(scanner).filter();
    scanner.skipSpaces();
    if (!scanner.atEnd()) {
      throw scanner.error("expected & or the end; a backslash makes a character literal");
    }
    return conditions;
  }

  private List<Condition> filter() {
    List<Condition> conditions = new ArrayList<>();
    do {
      conditions.add(clause());
      scanner.skipSpaces();
    } while (scanner.take("&"));
    return List.copyOf(conditions);
  }

  private Condition clause() {
    List<PathStep> steps = JsonPath.parse(scanner, AFTER_PATH).steps();
    boolean negated = scanner.take("!=");
    List<Condition> tests = negated || scanner.take("=") ? equality() : List.of(comparison());
    Condition condition = new Condition.Inside(steps.get(steps.size() - 1), negated, tests);
    for (int i = steps.size() - 2; i >= 0; i--) {
      condition = new Condition.Inside(steps.get(i), false, List.of(condition));
    }
    return condition;
  }

  private List<Condition> equality() {
    scanner.skipSpaces();
    if (scanner.startsWith("(")) {
      return innerFilter();
    }
    List<String> parts = new ArrayList<>();
    do {
      parts.add(scanner.literal(afterValue() + "%", "%"));
    } while (scanner.take("%"));
    BigDecimal number = parts.size() == 1 ? number(parts.get(0)) : null;
    return List.of(new Condition.Equal(new WildcardPattern(parts), number));
  }

  private List<Condition> innerFilter() {
    if (++depth > MAX_LEVELS) {
      throw scanner.error("the filter is more than " + MAX_LEVELS + " levels deep");
    }
    scanner.next();
    List<Condition> inner = filter();
    if (!scanner.take(")")) {
      throw scanner.error("expected )");
    }
    depth--;
    return inner;
  }

  private Condition comparison() {
    int sign = scanner.take(">") ? 1 : scanner.take("<") ? -1 : 0;
    if (sign == 0) {
      return new Condition.Present();
    }
    scanner.skipSpaces();
    if (scanner.startsWith("=")) {
      throw scanner.error("expected a number; there is no >= or <=");
    }
    int start = scanner.index();
    BigDecimal bound = number(scanner.literal(afterValue(), ""));
    if (bound == null) {
      throw scanner.error(start, "expected a number");
    }
    return new Condition.Comparison(sign, bound);
  }

  /** Outside all parentheses, a closing one is ordinary text. */
  private String afterValue() {
    return depth == 0 ? "&" : "&)";
  }

  private static @Nullable BigDecimal number(String text) {
    try {
      return new BigDecimal(text);
    } catch (NumberFormatException e) {
      return null;
    }
  }
}

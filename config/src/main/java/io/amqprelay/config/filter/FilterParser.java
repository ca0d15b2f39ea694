package io.amqprelay.config.filter;

import io.amqprelay.config.ConfigException;
import io.amqprelay.config.path.Path;
import io.amqprelay.config.path.Source;
import io.amqprelay.config.path.Step;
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

  private final Source source;

  /** How many parentheses are open. */
  private int depth;

  private FilterParser(Source source) {
    this.source = source;
  }

  static List<Condition> parse(String text, String key) {
    if (text.codePointCount(0, text.length()) > MAX_CHARACTERS) {
      throw new ConfigException(key, "is longer than " + MAX_CHARACTERS + " characters");
    }
    Source source = new Source(text, key);
    List<Condition> conditions = text.isBlank() ? List.of() : new FilterParser(source).filter();
    source.skipSpaces();
    if (!source.atEnd()) {
      throw source.error("expected & or the end; a backslash makes a character literal");
    }
    return conditions;
  }

  private List<Condition> filter() {
    List<Condition> conditions = new ArrayList<>();
    do {
      conditions.add(clause());
      source.skipSpaces();
    } while (source.take("&"));
    return List.copyOf(conditions);
  }

  private Condition clause() {
    List<Step> steps = Path.parse(source, AFTER_PATH).steps();
    boolean negated = source.take("!=");
    List<Condition> tests = negated || source.take("=") ? equality() : List.of(comparison());
    Condition condition = new Condition.Inside(steps.get(steps.size() - 1), negated, tests);
    for (int i = steps.size() - 2; i >= 0; i--) {
      condition = new Condition.Inside(steps.get(i), false, List.of(condition));
    }
    return condition;
  }

  private List<Condition> equality() {
    source.skipSpaces();
    if (source.sees("(")) {
      return innerFilter();
    }
    List<String> parts = new ArrayList<>();
    do {
      parts.add(source.literal(afterValue() + "%", "%"));
    } while (source.take("%"));
    BigDecimal number = parts.size() == 1 ? number(parts.get(0)) : null;
    return List.of(new Condition.Equal(new Wildcards(parts), number));
  }

  private List<Condition> innerFilter() {
    if (++depth > MAX_LEVELS) {
      throw source.error("the filter is more than " + MAX_LEVELS + " levels deep");
    }
    source.next();
    List<Condition> inner = filter();
    if (!source.take(")")) {
      throw source.error("expected )");
    }
    depth--;
    return inner;
  }

  private Condition comparison() {
    int sign = source.take(">") ? 1 : source.take("<") ? -1 : 0;
    if (sign == 0) {
      return new Condition.Present();
    }
    source.skipSpaces();
    if (source.sees("=")) {
      throw source.error("expected a number; there is no >= or <=");
    }
    int start = source.index();
    BigDecimal bound = number(source.literal(afterValue(), ""));
    if (bound == null) {
      throw source.error(start, "expected a number");
    }
    return new Condition.Beyond(sign, bound);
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

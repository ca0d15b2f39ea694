package io.amqprelay.message.where;

import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Watches one evaluation, for two things that the library lacks. It limits the cost: each step
 * costs, and so does the size of each value that is given to a function. And it notes a function
 * that fails, since {@code a || b} reports only one of two errors.
 */
@SuppressWarnings("Immutable") // The interface asks for that, but each evaluation has its own.
final class EvaluationMonitor implements CelEvaluationListener {
  /** In characters, which also bounds the text that an expression can build. */
  private static final long MAX_COST = 16 << 20;

  private static final int STEP_COST = 32;
  private static final int MAX_REGEX_SIZE = 20_000;
  private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(?:\\d+,)?(\\d{1,4}),?}");

  private static final String INDEX = "_[_]";
  private static final String CHOICE = "_?_:_";
  private static final String MACRO = "a macro";

  /** The library itself prefers a value of the wrong type here to a missing field. */
  private static final Set<String> LOGIC = Set.of("_&&_", "_||_", "@not_strictly_false");

  /** These pass values on, or pick from them, at a cost that does not depend on their size. */
  private static final Set<String> PICKING = Set.of(INDEX, CHOICE, MACRO);

  /** An argument of a call, and its place among the call's arguments. */
  record Argument(long call, String function, long first, boolean last) {}

  private final Map<Long, Argument> arguments;
  private final Map<Long, Object> firstValues = new HashMap<>();
  private long cost;
  private @Nullable Argument awaitingResult;
  private @Nullable Argument failed;

  EvaluationMonitor(Map<Long, Argument> arguments) {
    this.arguments = arguments;
  }

  /** The expression's arguments, by their ids. */
  static Map<Long, Argument> argumentsOf(CelNavigableExpr expression) {
    Map<Long, Argument> arguments = new HashMap<>();
    for (CelExpr node : expression.allNodes().map(CelNavigableExpr::expr).toList()) {
      if (node.getKind() == Kind.COMPREHENSION) {
        add(node, MACRO, List.of(node.comprehension().iterRange()), arguments);
      } else if (node.getKind() == Kind.CALL && !LOGIC.contains(node.call().function())) {
        String function = node.call().function();
        List<CelExpr> all = new ArrayList<>(node.call().target().stream().toList());
        all.addAll(node.call().args());
        add(node, function, function.equals(CHOICE) ? all.subList(0, 1) : all, arguments);
      }
    }
    return Map.copyOf(arguments);
  }

  private static void add(
      CelExpr call, String function, List<CelExpr> all, Map<Long, Argument> arguments) {
    for (int i = 0; i < all.size(); i++) {
      arguments.put(
          all.get(i).id(), new Argument(call.id(), function, all.get(0).id(), i == all.size() - 1));
    }
  }

  long cost() {
    return cost;
  }

  boolean isOverLimit() {
    return cost > MAX_COST;
  }

  /** The last argument of the first call that had its arguments and gave no result. */
  @Nullable Argument failedCall() {
    return failed != null ? failed : awaitingResult;
  }

  @Override
  public void callback(CelExpr expr, Object value) {
    if (failed == null && awaitingResult != null && awaitingResult.call() != expr.id()) {
      failed = awaitingResult;
    }
    Argument argument = arguments.get(expr.id());
    awaitingResult = null;
    cost += STEP_COST;
    if (argument != null) {
      if (!argument.last()) {
        firstValues.put(expr.id(), value);
      } else if (canFailNow(argument, value)) {
        awaitingResult = argument;
      }
      // The list that map() or filter() is building has been paid for item by item.
      if (!PICKING.contains(argument.function()) && !expr.identOrDefault().name().startsWith("@")) {
        charge(argument, value);
      }
    }
    if (isOverLimit()) {
      throw new IllegalStateException("over the cost limit");
    }
  }

  /**
   * Whether a call that gives no result after this last argument has failed, and not missed a
   * field.
   */
  private boolean canFailNow(Argument last, Object value) {
    Object first = firstValues.get(last.first());
    return switch (last.function()) {
      case INDEX -> !(first instanceof Map || (first instanceof List && value instanceof Long));
      case CHOICE -> !(value instanceof Boolean);
      case MACRO -> !(value instanceof Map || value instanceof List);
      default -> true;
    };
  }

  private void charge(Argument argument, Object value) {
    boolean regex = argument.function().equals("matches");
    if ((regex || argument.function().equals("contains"))
        && argument.last()
        && firstValues.get(argument.first()) instanceof String searched
        && value instanceof String sought) {
      long size = regex ? regexSize(sought) : sought.length();
      // At worst a search compares each part of what it seeks at each place in the text.
      cost += regex ? (searched.length() + STEP_COST) * size / 4 : searched.length() * size / 64;
      cost += regex && size > MAX_REGEX_SIZE ? MAX_COST : 0;
    }
    if (value instanceof String || !argument.function().equals("size")) {
      chargeSize(value);
    }
  }

  private void chargeSize(Object value) {
    if (value instanceof String text) {
      cost += text.length();
    } else if (value instanceof CelByteString bytes) {
      cost += bytes.size();
    } else if (value instanceof Map<?, ?> map) {
      chargeSize(map.keySet());
      chargeSize(map.values());
    } else if (value instanceof Collection<?> items) {
      for (Object item : items) {
        cost += 8;
        if (isOverLimit()) {
          return;
        }
        chargeSize(item);
      }
    }
  }

  /** At least the size of the compiled pattern, in which each {@code {n}} is written out. */
  private static long regexSize(String pattern) {
    double size = pattern.length();
    double groupRepeats = 1;
    for (Matcher repeat = REPEAT.matcher(pattern); repeat.find(); ) {
      int count = Math.max(1, Integer.parseInt(repeat.group(2)));
      if (repeat.group(1) == null) {
        size += count;
      } else {
        groupRepeats *= count;
      }
    }
    return (long) Math.min(size * groupRepeats, MAX_REGEX_SIZE + 1);
  }
}

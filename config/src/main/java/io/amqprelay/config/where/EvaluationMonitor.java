package io.amqprelay.config.where;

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
  private static final Pattern REPEAT = Pattern.compile("(\\)?)\\{(?:\\d+,)?(\\d{1,4}),?}");

  /** These pass values on, or pick from them, at a cost that does not depend on their size. */
  private static final Set<String> OPERATORS =
      Set.of("_&&_", "_||_", "_?_:_", "_[_]", "@not_strictly_false");

  /** An argument of a call, and its place among the call's arguments. */
  record Argument(long call, String function, long first, boolean last) {}

  private final Map<Long, Argument> arguments;
  private final Map<Long, Integer> searchedLengths = new HashMap<>();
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
      if (node.getKind() == Kind.CALL && !OPERATORS.contains(node.call().function())) {
        List<CelExpr> all = new ArrayList<>(node.call().target().stream().toList());
        all.addAll(node.call().args());
        for (int i = 0; i < all.size(); i++) {
          arguments.put(
              all.get(i).id(),
              new Argument(
                  node.id(), node.call().function(), all.get(0).id(), i == all.size() - 1));
        }
      }
    }
    return Map.copyOf(arguments);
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
    awaitingResult = argument != null && argument.last() ? argument : null;
    cost += STEP_COST;
    // The list that map() or filter() is building has been paid for item by item.
    if (argument != null && !expr.identOrDefault().name().startsWith("@")) {
      charge(argument, value);
    }
    if (isOverLimit()) {
      throw new IllegalStateException("over the cost limit");
    }
  }

  private void charge(Argument argument, Object value) {
    boolean regex = argument.function().equals("matches");
    if ((regex || argument.function().equals("contains")) && value instanceof String text) {
      if (argument.last()) {
        long searched = searchedLengths.getOrDefault(argument.first(), 0);
        long size = regex ? regexSize(text) : text.length();
        // At worst a search compares each part of what it seeks at each place in the text.
        cost += regex ? (searched + STEP_COST) * size / 4 : searched * size / 64;
        cost += regex && size > MAX_REGEX_SIZE ? MAX_COST : 0;
      } else {
        searchedLengths.put(argument.first(), text.length());
      }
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
      if (repeat.group(1).isEmpty()) {
        size += count;
      } else {
        groupRepeats *= count;
      }
    }
    return (long) Math.min(size * groupRepeats, MAX_REGEX_SIZE + 1);
  }
}

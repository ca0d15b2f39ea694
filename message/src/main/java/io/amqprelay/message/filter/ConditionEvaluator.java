package io.amqprelay.message.filter;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.filter.Condition.Inside;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Decides any number of conditions in one pass over a value, keeping none of what it has read. */
final class ConditionEvaluator {
  private ConditionEvaluator() {}

  /** Reads the value that starts at the parser's token, and stops on its last token. */
  static boolean all(List<Condition> conditions, JsonParser value) throws IOException {
    return allTrue(each(conditions, value), 0, conditions.size());
  }

  private static boolean[] each(List<Condition> conditions, JsonParser value) throws IOException {
    boolean[] holds = new boolean[conditions.size()];
    for (int i = 0; i < holds.length; i++) {
      holds[i] = conditions.get(i) instanceof Condition.Leaf test && test.holds(value);
    }
    if (value.isExpectedStartObjectToken()) {
      while (value.nextToken() == JsonToken.FIELD_NAME) {
        String name = value.currentName();
        value.nextToken();
        member(conditions, step -> step.enters(name), value, holds);
      }
    } else if (value.isExpectedStartArrayToken()) {
      for (int count = 0; value.nextToken() != JsonToken.END_ARRAY; count++) {
        int index = count;
        member(conditions, step -> step.enters(index), value, holds);
      }
    }
    return holds;
  }

  /** A member can be read only once, so all the conditions that enter it do so together. */
  private static void member(
      List<Condition> conditions, Predicate<PathStep> enters, JsonParser member, boolean[] holds)
      throws IOException {
    List<Condition> inner = new ArrayList<>();
    for (Condition condition : conditions) {
      if (condition instanceof Inside inside && enters.test(inside.step())) {
        inner.addAll(inside.inner());
      }
    }
    if (inner.isEmpty()) {
      member.skipChildren();
      return;
    }
    boolean[] innerHolds = each(inner, member);
    int from = 0;
    for (int i = 0; i < holds.length; i++) {
      if (conditions.get(i) instanceof Inside inside && enters.test(inside.step())) {
        int to = from + inside.inner().size();
        boolean earlierItem = holds[i] && inside.step() == PathStep.Items.ANY;
        holds[i] = earlierItem || allTrue(innerHolds, from, to) != inside.negated();
        from = to;
      }
    }
  }

  private static boolean allTrue(boolean[] values, int from, int to) {
    for (int i = from; i < to; i++) {
      if (!values[i]) {
        return false;
      }
    }
    return true;
  }
}

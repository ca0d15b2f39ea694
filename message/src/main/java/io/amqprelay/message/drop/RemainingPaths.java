package io.amqprelay.message.drop;

import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a {@code drop}'s paths at one value of a message. Each format walks its own
 * values, and asks here which of them to remove. Immutable.
 */
public final class RemainingPaths {
  static final RemainingPaths NONE = new RemainingPaths(Set.of(), false, true);

  private final Set<List<PathStep>> paths;
  private final boolean anyCase;
  private final boolean throughLists;

  /**
   * Each path has a step at least.
   *
   * @param anyCase whether names match in any case, as those of headers do
   * @param throughLists whether a field is looked for in each item of a list, and {@code [any]}
   *     takes a lone object for a list of one
   */
  RemainingPaths(Set<List<PathStep>> paths, boolean anyCase, boolean throughLists) {
    this.paths = paths;
    this.anyCase = anyCase;
    this.throughLists = throughLists;
  }

  /** Whether nothing inside this value is removed. */
  public boolean isEmpty() {
    return paths.isEmpty();
  }

  /** The paths inside a field of this value; null if the field is removed. */
  public @Nullable RemainingPaths inField(String name) {
    Set<List<PathStep>> inner = new HashSet<>();
    for (List<PathStep> whole : paths) {
      List<PathStep> path = whole;
      while (throughLists && path.size() > 1 && path.get(0) == PathStep.Items.ANY) {
        path = rest(path);
      }
      if (path.get(0) instanceof PathStep.FieldAtAnyDepth field) {
        inner.add(path);
        if (isNamed(field.name(), name)) {
          inner.add(rest(path));
        }
      } else if (path.get(0) instanceof PathStep.Field field && isNamed(field.name(), name)) {
        inner.add(rest(path));
      }
    }
    return unlessEnded(inner);
  }

  /** The paths inside an item of this value; null if the item is removed. */
  public @Nullable RemainingPaths inItem(int index) {
    Set<List<PathStep>> inner = new HashSet<>();
    for (List<PathStep> path : paths) {
      PathStep step = path.get(0);
      if (step.enters(index) || (throughLists && step.enters(Integer.toString(index)))) {
        inner.add(rest(path));
      }
      if (throughLists
          && (step instanceof PathStep.Field || step instanceof PathStep.FieldAtAnyDepth)) {
        inner.add(path);
      }
    }
    return unlessEnded(inner);
  }

  /**
   * The JSON without the values, and otherwise byte for byte as it is. It is the same array if
   * nothing is removed.
   *
   * @param json in UTF-8 with no byte order mark
   * @throws IOException if it is not one JSON object or list
   */
  public byte[] removeFrom(byte[] json) throws IOException {
    return JsonRedactor.without(this, json);
  }

  private boolean isNamed(String inPath, String name) {
    return anyCase ? inPath.equalsIgnoreCase(name) : inPath.equals(name);
  }

  private static List<PathStep> rest(List<PathStep> path) {
    return path.subList(1, path.size());
  }

  private @Nullable RemainingPaths unlessEnded(Set<List<PathStep>> inner) {
    if (inner.isEmpty()) {
      return NONE;
    }
    return inner.contains(List.<PathStep>of())
        ? null
        : new RemainingPaths(inner, anyCase, throughLists);
  }
}

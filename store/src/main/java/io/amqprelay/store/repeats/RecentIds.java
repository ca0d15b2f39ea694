package io.amqprelay.store.repeats;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The hashes of the last ids that were written to a database. Not thread-safe. */
final class RecentIds {
  /** More than several relays have in flight. */
  static final int MOST = 20_000;

  private final int[] hashes = new int[MOST];
  private long added;
  private final boolean startsAtFirst;

  /** {@code startsAtFirst} says whether the database has no id before those that will be added. */
  RecentIds(boolean startsAtFirst) {
    this.startsAtFirst = startsAtFirst;
  }

  void add(String id) {
    hashes[(int) (added++ % MOST)] = id.hashCode();
  }

  /** Whether it has every id of its database. */
  boolean isWhole() {
    return startsAtFirst && added <= MOST;
  }

  /** The given ids that it has, and seldom another. */
  List<String> likelyAmong(List<String> ids) {
    Set<Integer> wanted = ids.stream().map(String::hashCode).collect(Collectors.toSet());
    Set<Integer> held =
        Arrays.stream(hashes, 0, (int) Math.min(added, MOST))
            .filter(wanted::contains)
            .boxed()
            .collect(Collectors.toSet());
    return ids.stream().filter(id -> held.contains(id.hashCode())).toList();
  }
}

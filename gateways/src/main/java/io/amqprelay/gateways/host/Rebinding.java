package io.amqprelay.gateways.host;

import io.amqprelay.relay.concurrent.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;

/**
 * Says whose binding to make again, round after round. Bindings go with a deleted exchange, and
 * nothing tells their consumers. Not thread-safe.
 */
final class Rebinding<T> {
  private static final Duration PAUSE = Duration.ofSeconds(6);
  private static final int AT_ONCE = 100;

  private final Queue<T> round = new ArrayDeque<>();
  private Deadline nextRound = Deadline.in(PAUSE);

  /** A few at a time, so that new subscriptions do not wait. Some may have ended meanwhile. */
  List<T> due(Collection<T> all) {
    if (round.isEmpty() && nextRound.passed()) {
      round.addAll(all);
    }
    List<T> due = new ArrayList<>();
    while (!round.isEmpty() && due.size() < AT_ONCE) {
      due.add(round.remove());
      nextRound = Deadline.in(PAUSE);
    }
    return due;
  }
}

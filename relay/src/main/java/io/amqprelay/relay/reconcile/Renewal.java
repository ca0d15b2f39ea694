package io.amqprelay.relay.reconcile;

import io.amqprelay.relay.concurrent.Deadline;
import java.time.Duration;
import java.util.List;

/**
 * Has the listeners declared again in turn. A binding goes with its exchange, and nothing tells the
 * consumer, which would then sit idle for ever. Not thread-safe.
 */
final class Renewal {
  private static final Duration ROUND = Duration.ofSeconds(10);

  private Deadline due = Deadline.in(ROUND);
  private int turn;

  /** Takes one at most, so that many listeners make the round longer and hold nothing up. */
  void step(List<Listener> listeners) {
    if (due.passed() && !listeners.isEmpty()) {
      turn = (turn + 1) % listeners.size();
      Listener listener = listeners.get(turn);
      // An exclusive queue answers only behind the deliveries, and a late answer ends the session.
      if (!listener.isExclusive() || listeners.stream().allMatch(it -> it.reader().held() == 0)) {
        listener.declareAgain();
      }
      due = Deadline.in(ROUND.dividedBy(listeners.size()));
    }
  }
}

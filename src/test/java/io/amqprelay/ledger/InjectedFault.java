package io.amqprelay.ledger;

import java.time.Duration;

/**
 * A fault as it happened. Times are those of {@link System#nanoTime}.
 *
 * @param inFlight messages that had reached the affected relay before the fault, and were still not
 *     acked once it was in effect
 * @param ended when the server answered again, the network carried again or the relay was started;
 *     on a cluster, since when a majority of each server was alive
 * @param recovered when every relay consumed again, and each queue had had a newer message acked
 */
record InjectedFault(LedgerFault type, int inFlight, long injected, long ended, long recovered) {
  Duration recovery() {
    return Duration.ofNanos(recovered - ended);
  }

  /** Whether this fault explains that a message delivered at one time came again at another. */
  boolean explainsRedelivery(long earlier, long later) {
    return type instanceof FaultType single
        && single.endsSession
        && earlier <= recovered
        && injected <= later;
  }

  @Override
  public String toString() {
    return "%s, %,d in flight, storing after %.1f s"
        .formatted(type, inFlight, recovery().toMillis() / 1e3);
  }
}

package io.amqprelay.relay.consume;

import io.amqprelay.client.concurrent.MemoryBudget;

/**
 * The prefetch of a listener's consumers, which AMQP counts in messages and not in bytes. It starts
 * high. When memory runs out, all that is prefetched goes back, and each time counts against a
 * quorum queue's delivery limit. So from then on it is only what fits, until the messages are small
 * again. Thread-safe.
 */
final class PrefetchLimit {
  /** Three batches being written and three waiting. */
  static final int MAX = 6_000;

  /** A message is held both as it came and as a document, so this is under half of the memory. */
  private static final long BODY_BYTES = MemoryBudget.WRITES.sharedBytes() / 4;

  /** How many deliveries show the size of the messages. */
  private static final int SAMPLE = 200;

  private int limit = MAX;
  private int sampled;
  private long largestInSample;
  private long largestInLastSample;

  synchronized int get() {
    return limit;
  }

  /** Notes a delivery. Returns whether the limit has risen enough to be worth a new consumer. */
  synchronized boolean delivered(long bytes) {
    largestInSample = Math.max(largestInSample, bytes);
    if (++sampled < SAMPLE) {
      return false;
    }
    largestInLastSample = largestInSample;
    largestInSample = 0;
    sampled = 0;
    boolean rises = fitting() >= 8 * limit;
    limit = rises ? fitting() : limit;
    return rises;
  }

  synchronized void memoryRanOut() {
    limit = Math.min(limit, fitting());
  }

  private int fitting() {
    long largest = Math.max(1, Math.max(largestInSample, largestInLastSample));
    return (int) Math.max(2, Math.min(MAX, BODY_BYTES / largest));
  }
}

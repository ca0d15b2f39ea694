package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryLimiter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The memory of the messages that wait for one destination. It makes a caller wait for room only
 * while those messages keep being written, and never without a deadline. Thread-safe.
 */
final class MemoryAccount {
  private final MemoryLimiter.Account memory;
  private final Duration maxWait;
  private volatile Deadline stalled = Deadline.now();
  private volatile boolean refused;

  MemoryAccount(MemoryLimiter limiter, Duration maxWait) {
    this.memory = limiter.newAccount();
    this.maxWait = maxWait;
  }

  /**
   * Takes memory for a delivery. The wait is counted from when the account last gave memory back,
   * so a stuck destination delays its callers once, and not once for each.
   *
   * @return null if there is no room
   */
  @Nullable HeldDelivery hold(AckHandle handle, long bytes) {
    if (isEmpty() && !refused) {
      stalled = Deadline.in(maxWait);
    }
    refused = !memory.acquire(bytes, stalled);
    return refused ? null : new HeldDelivery(handle, this, bytes);
  }

  void release(long bytes) {
    stalled = Deadline.in(maxWait);
    memory.release(bytes);
  }

  boolean isEmpty() {
    return memory.held() == 0;
  }

  /** Whether it refused the last delivery, and would refuse the next. */
  boolean isFull() {
    return refused && !memory.hasRoom();
  }
}

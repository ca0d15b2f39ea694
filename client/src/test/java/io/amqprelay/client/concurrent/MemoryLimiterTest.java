package io.amqprelay.client.concurrent;

import static io.amqprelay.client.concurrent.MemoryBudget.WRITES;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class MemoryLimiterTest {
  private final MemoryLimiter limiter = new MemoryLimiter(WRITES);
  private final Account stuck = limiter.newAccount();

  @Test
  void grantsOneItemOfAnySizeAndNoMoreUntilItIsReleased() {
    assertThat(stuck.tryAcquire(2 * WRITES.maxBytes())).isTrue();
    assertThat(stuck.tryAcquire(1)).isFalse();
    assertThat(stuck.held()).isEqualTo(2 * WRITES.maxBytes());
    stuck.release(2 * WRITES.maxBytes());
    assertThat(stuck.tryAcquire(1)).isTrue();
  }

  @Test
  void aStuckAccountLeavesEachOtherItsReserveUpToTheMaximum() {
    stuck.add(WRITES.sharedBytes());
    for (long used = stuck.held(); used < WRITES.maxBytes(); used += WRITES.reserveBytes()) {
      Account other = limiter.newAccount();
      assertThat(other.tryAcquire(WRITES.reserveBytes())).isTrue();
      assertThat(other.tryAcquire(1)).isFalse();
    }
    assertThat(limiter.newAccount().tryAcquire(1)).isFalse();
  }

  @Test
  void anEmptyAccountCanGetOneItemPastTheMaximum() {
    stuck.add(WRITES.maxBytes());
    limiter.newAccount().add(WRITES.reserveBytes());
    Account other = limiter.newAccount();
    assertThat(other.tryAcquireAtLeastOne(5)).isTrue();
    assertThat(other.tryAcquireAtLeastOne(5)).isFalse();
    assertThat(other.held()).isEqualTo(5);
  }

  @Test
  void closingGivesEverythingBackOnce() {
    stuck.add(WRITES.maxBytes());
    stuck.close();
    stuck.close();
    stuck.release(WRITES.maxBytes());
    Account other = limiter.newAccount();
    assertThat(other.tryAcquire(WRITES.sharedBytes())).isTrue();
    assertThat(other.tryAcquire(1)).isFalse();
  }

  @Test
  void aWaitEndsWithARelease() throws Exception {
    stuck.add(WRITES.sharedBytes());
    var granted = new FutureTask<>(() -> stuck.acquire(1, Deadline.in(Duration.ofDays(1))));
    Thread waiter = DaemonThreads.start("waiter", granted);
    Deadline.in(Duration.ofSeconds(20))
        .await(() -> waiter.getState() == Thread.State.TIMED_WAITING);
    assertThat(granted.isDone()).isFalse();
    stuck.release(1);
    assertThat(granted.get()).isTrue();
  }

  @Test
  void aWaitEndsAtItsDeadlineWithNothingTaken() {
    stuck.add(WRITES.sharedBytes());
    assertThat(stuck.acquire(1, Deadline.in(Duration.ofMillis(20)))).isFalse();
    assertThat(stuck.held()).isEqualTo(WRITES.sharedBytes());
  }
}

package io.amqprelay.relay.write;

import io.amqprelay.relay.concurrent.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Bounds the bytes of messages that the relay holds. Thread-safe. */
final class Budget {
  /** With the message that passes it and one being read, this fits a heap of 256 MiB. */
  private static final long LIMIT = 40 << 20;

  /** What a working lane may hold while others, which may be stuck, have used the limit up. */
  private static final long SHARE = 2 << 20;

  /** The broker drops a connection that is not read for 30 s. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** What goes with each message besides its own bytes: receipt, entry, claim and ids. */
  private static final int OVERHEAD = 500;

  private static final int CHECK_MILLIS = 100;

  private final Map<DatabaseWriter, Account> accounts = new HashMap<>();
  private long total;

  private static final class Account {
    long held;
    Deadline stuck = Deadline.now();
  }

  /**
   * Waits for room.
   *
   * @return a claim that frees the room when it is settled; null if there will be none soon
   */
  synchronized @Nullable AckHandle admit(
      DatabaseWriter lane, long weight, AckHandle claim, BooleanSupplier wanted) {
    Account account = accounts.computeIfAbsent(lane, unused -> new Account());
    while (total >= LIMIT && !(lane.ready() && account.held < SHARE && total < 2 * LIMIT)) {
      if (!wanted.getAsBoolean() || (!lane.ready() && account.stuck.passed())) {
        return null;
      }
      try {
        wait(CHECK_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return null;
      }
    }
    if (account.held == 0) {
      account.stuck = Deadline.in(PATIENCE);
    }
    account.held += weight + OVERHEAD;
    total += weight + OVERHEAD;
    return new Held(claim, account, weight + OVERHEAD);
  }

  private synchronized void free(Account account, long bytes) {
    account.held -= bytes;
    account.stuck = Deadline.in(PATIENCE);
    total -= bytes;
    notifyAll();
  }

  private final class Held implements AckHandle {
    private final AckHandle claim;
    private final Account account;
    private final long bytes;

    Held(AckHandle claim, Account account, long bytes) {
      this.claim = claim;
      this.account = account;
      this.bytes = bytes;
    }

    @Override
    public boolean abandoned() {
      return claim.abandoned();
    }

    @Override
    public void settle(DeliveryOutcome outcome) {
      claim.settle(outcome);
      free(account, bytes);
    }

    @Override
    public void acknowledge() {
      claim.acknowledge();
    }
  }
}

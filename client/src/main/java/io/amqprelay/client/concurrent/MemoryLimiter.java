package io.amqprelay.client.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Bounds the bytes that one part of the relay holds. The bytes are held in accounts, so that a
 * stuck holder does not stop the others: once the shared bytes are used up, each account may still
 * take a small reserve. Thread-safe.
 *
 * <p>A request is granted while the use is below the bound, whatever its size. So an item of any
 * size gets through, and the bound is passed by one item at most.
 */
public final class MemoryLimiter {
  private final MemoryBudget budget;
  private long used;

  public MemoryLimiter(MemoryBudget budget) {
    this.budget = budget;
  }

  public Account newAccount() {
    return new Account();
  }

  /** What one holder has taken: a database's writer, a subscriber, a request. */
  public final class Account {
    private long held;
    private boolean closed;

    private Account() {}

    /** Takes the bytes if there is room now. */
    public boolean tryAcquire(long bytes) {
      return acquire(bytes, Deadline.now());
    }

    /**
     * Like {@link #tryAcquire}, but an account that holds nothing needs no room, so that another's
     * large item never shuts it out. Each account may so pass the bound by one item: use this
     * method only where accounts are few.
     */
    public boolean tryAcquireAtLeastOne(long bytes) {
      synchronized (MemoryLimiter.this) {
        boolean granted = held == 0 || hasRoom();
        add(granted ? bytes : 0);
        return granted;
      }
    }

    /** Waits for room until the deadline, and returns whether the bytes were taken. */
    public boolean acquire(long bytes, Deadline deadline) {
      synchronized (MemoryLimiter.this) {
        while (!hasRoom()) {
          if (deadline.passed() || !awaitRelease(deadline)) {
            return false;
          }
        }
        add(bytes);
        return true;
      }
    }

    /** Counts bytes that are in memory already, with or without room. */
    public void add(long bytes) {
      synchronized (MemoryLimiter.this) {
        used -= counted();
        held += bytes;
        used += counted();
      }
    }

    /**
     * However far one account passes the bound with a large item, the other accounts keep a
     * reserve.
     */
    private long counted() {
      return closed ? 0 : Math.min(held, budget.maxBytes() - budget.reserveBytes());
    }

    public void release(long bytes) {
      synchronized (MemoryLimiter.this) {
        add(-bytes);
        MemoryLimiter.this.notifyAll();
      }
    }

    /**
     * Gives everything back, for a holder that may never release its bytes. Later calls cost no
     * room.
     */
    public void close() {
      synchronized (MemoryLimiter.this) {
        used -= counted();
        closed = true;
        MemoryLimiter.this.notifyAll();
      }
    }

    public boolean hasRoom() {
      synchronized (MemoryLimiter.this) {
        return used < budget.sharedBytes()
            || (held < budget.reserveBytes() && used < budget.maxBytes());
      }
    }

    public long held() {
      synchronized (MemoryLimiter.this) {
        return held;
      }
    }
  }

  private synchronized boolean awaitRelease(Deadline deadline) {
    try {
      MILLISECONDS.timedWait(this, deadline.millisLeft());
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}

package io.amqprelay.relay.session;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.client.connect.ServerException;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the leader, and takes the {@link LeaderLock} when its holder is gone or silent. The
 * election has a thread and a connection of its own, so that neither a backlog nor a slow
 * declaration delays it. Thread-safe.
 *
 * <p>The holder leads only for a lease that each pulse renews, so a holder that is cut off stops by
 * its own clock. No pulse renews the lease once a successor has taken the lock, and the successor
 * waits longer than the lease, unless the broker has seen the holder disconnect.
 */
final class LeaderElection implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LeaderElection.class);

  private static final Duration LEASE = Duration.ofSeconds(6);

  /** The lease, and time for the leader's work to stop. */
  static final Duration HANDOVER = LEASE.plusSeconds(2);

  /** How long a follower waits for a pulse before it takes the lock. */
  private static final Duration SILENCE = Duration.ofSeconds(5);

  private static final Duration BETWEEN_PULSES = Duration.ofSeconds(1);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(250);

  private static final String UNDECIDED = "the election is not over";

  private final Function<Runnable, LeaderLock> connect;
  private final RelayClock clock;
  private final Runnable changed;
  private final ReconnectLoop loop;
  private volatile @Nullable LeaderLock current;
  private volatile Deadline lease;

  /** Until when another relay counts as the leader, by the last pulse that was seen of it. */
  private volatile Deadline othersLease;

  /** When the last look began that found the lock with another relay. */
  private volatile long followedNanos;

  private volatile String whyNoLeader = UNDECIDED;
  private boolean hasLed;
  private boolean hasFailed;
  private volatile boolean replaced;

  /**
   * Connects nothing yet.
   *
   * @param connect opens the lock, and runs its argument once that connection has closed
   * @param changed runs when this relay starts or stops leading, and must not block
   */
  LeaderElection(Function<Runnable, LeaderLock> connect, RelayClock clock, Runnable changed) {
    this.connect = connect;
    this.clock = clock;
    this.changed = changed;
    loop = new ReconnectLoop(clock, this::onFailure, () -> {});
    lease = clock.in(Duration.ZERO);
    othersLease = lease;
    followedNanos = clock.nanos();
  }

  /** Takes part in the election on the calling thread, until {@link #close}. */
  void run() {
    loop.run(this::takePart);
  }

  boolean isLeader() {
    LeaderLock lock = current;
    return !lease.passed() && !loop.isClosed() && lock != null && lock.isConnected();
  }

  /** Why no relay leads, as far as this one can tell; null while one does. */
  @Nullable String noLeader() {
    return isLeader() || !othersLease.passed() ? null : "no relay is the leader: " + whyNoLeader;
  }

  /** Whether this relay has led, and has seen another lead since. */
  boolean wasReplaced() {
    return replaced;
  }

  /** Waits until this relay leads, or has looked again and found that another does. */
  boolean awaitOutcome(Deadline deadline) {
    long asked = clock.nanos();
    if (!isLeader()) {
      loop.wake();
      deadline.await(
          () -> isLeader() || loop.isClosed() || (followedNanos - asked > 0 && noLeader() == null));
    }
    return isLeader();
  }

  private void takePart() {
    try (LeaderLock lock = connect.apply(loop::wake)) {
      current = lock;
      lock.declare();
      whyNoLeader = UNDECIDED;
      if (followUntilAcquired(lock)) {
        // A takeover that is done within a pulse is not reported as a time with no leader.
        if (!othersLease.passed()) {
          othersLease = clock.in(BETWEEN_PULSES);
        }
        awaitEarlierLeaders(lock);
        lead(lock);
      }
    }
  }

  /** Returns false if the election was closed first. */
  private boolean followUntilAcquired(LeaderLock lock) {
    Backoff afterTie = new Backoff(Duration.ofMillis(50), BETWEEN_PULSES);
    int before = 0;
    Deadline silent = clock.in(Duration.ZERO);
    while (!loop.isClosed()) {
      long look = clock.nanos();
      boolean overdue = silent.passed();
      int consumers = lock.consumers();
      if (consumers > 0 && consumers != before) {
        silent = clock.in(SILENCE);
        if (before > 0) {
          othersLease = clock.in(LEASE);
          replaced = hasLed;
        } else if (!hasFailed) {
          // A relay that starts beside a leader is ready at once, without waiting for a pulse.
          othersLease = silent;
        }
        before = consumers;
        afterTie.reset();
        followed(look);
      } else if (consumers > 0 && !overdue) {
        followed(look);
      } else if (lock.tryAcquire(consumers)) {
        return true;
      } else {
        loop.sleep(afterTie.next());
      }
    }
    return false;
  }

  private void followed(long look) {
    followedNanos = look;
    loop.succeeded();
    loop.sleep(BETWEEN_LOOKS);
  }

  private void awaitEarlierLeaders(LeaderLock lock) {
    whyNoLeader = "this one takes over once the last one must have stopped";
    Deadline stopped = clock.in(HANDOVER);
    Backoff backoff = new Backoff(Duration.ofMillis(20), BETWEEN_PULSES);
    while (!loop.isClosed() && !stopped.passed() && !lock.earlierLeadersAreGone()) {
      lock.pulse();
      loop.sleep(backoff.next());
    }
  }

  /** Ends by throwing, or with the election. Closing the connection then frees the lock. */
  private void lead(LeaderLock lock) {
    lock.announce();
    Deadline first = clock.in(LEASE);
    while (!lock.pulse()) {
      if (first.passed() || loop.isClosed()) {
        throw new ServerException("another relay contends for the lock");
      }
      loop.sleep(BETWEEN_LOOKS);
    }
    lease = first;
    othersLease = clock.in(Duration.ZERO);
    hasLed = true;
    whyNoLeader = "RabbitMQ has not confirmed this one's lock for " + LEASE.toSeconds() + " s";
    try {
      log.info("this relay is the leader");
      changed.run();
      loop.succeeded();
      renewUntilLost(lock);
    } finally {
      lease = clock.in(Duration.ZERO);
      changed.run();
    }
  }

  private void renewUntilLost(LeaderLock lock) {
    Deadline silent = clock.in(SILENCE);
    for (loop.sleep(BETWEEN_PULSES); !loop.isClosed(); loop.sleep(BETWEEN_PULSES)) {
      Deadline renewed = clock.in(LEASE);
      Deadline nextSilent = clock.in(SILENCE);
      boolean alone = lock.renew(silent);
      silent = nextSilent;
      if (lease.passed() || lock.isLost()) {
        throw new ServerException("this one has lost the lock");
      } else if (alone) {
        lease = renewed;
      }
    }
  }

  private void onFailure(RuntimeException failure) {
    hasFailed = true;
    whyNoLeader = String.valueOf(failure.getMessage());
    log.debug("the election starts again; the supervisor reports if there is no leader", failure);
  }

  /** Does not wait: a silent node would hold up the stop, or the move to another node. */
  @Override
  public void close() {
    loop.close();
    LeaderLock last = current;
    if (last != null) {
      DaemonThreads.start("election", last::close);
    }
  }
}

package io.amqprelay.relay.session;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the leader, and takes the {@link LeaderLock} when its holder is gone or silent. It has a
 * thread and a connection of its own, so that neither a backlog nor a slow declaration delays it.
 * Thread-safe.
 *
 * <p>The holder leads only for a lease that each pulse renews, so one that is cut off stops by its
 * own clock. No pulse renews it once a successor has taken the lock, and that one waits longer than
 * the lease, unless the broker has seen the holder disconnect.
 */
final class LeaderElection implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LeaderElection.class);

  private static final Duration LEASE = Duration.ofSeconds(6);

  /** The lease, and time for the leader's work to stop. */
  private static final Duration HANDOVER = LEASE.plusSeconds(2);

  /** How long a follower waits for a pulse before it takes the lock. */
  private static final Duration SILENCE = Duration.ofSeconds(5);

  /** Longer than the lease, since an older relay leads as soon as the lock's queue has expired. */
  private static final Duration EXPIRY = Duration.ofSeconds(15);

  private static final Duration BETWEEN_PULSES = Duration.ofSeconds(1);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(250);

  /** A relay that is locked out tries this often anyway, in case the marker outlives the queue. */
  private static final Duration LOCKED_RETRY = Duration.ofSeconds(30);

  private static final String UNDECIDED = "the election is not over";

  private final Broker broker;
  private final String installation;
  private final Runnable changed;
  private final ReconnectLoop loop = new ReconnectLoop(this::onFailure, () -> {});
  private volatile @Nullable AmqpConnection connection;
  private volatile Deadline lease = Deadline.now();

  /** Until when another relay counts as the leader, by the last pulse that was seen of it. */
  private volatile Deadline othersLease = Deadline.now();

  /** When the last look began that found the lock with another relay. */
  private volatile long followedNanos = System.nanoTime();

  private volatile String whyNoLeader = UNDECIDED;
  private boolean hasLed;
  private boolean hasFailed;
  private volatile boolean replaced;

  /** {@code changed} runs when this relay starts or stops leading, and must not block. */
  LeaderElection(Broker broker, String installation, Runnable changed) {
    this.broker = broker;
    this.installation = installation;
    this.changed = changed;
  }

  void start() {
    DaemonThreads.start("election", () -> loop.run(this::takePart));
  }

  boolean isLeader() {
    AmqpConnection open = connection;
    return !lease.passed() && !loop.isClosed() && open != null && open.isOpen();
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
    long asked = System.nanoTime();
    if (!isLeader()) {
      loop.wake();
      deadline.await(
          () -> isLeader() || loop.isClosed() || (followedNanos - asked > 0 && noLeader() == null));
    }
    return isLeader();
  }

  private void takePart() {
    try (AmqpConnection opened = broker.open("election", () -> 0, HANDOVER)) {
      connection = opened;
      opened.onClose(loop::wake);
      LeaderLock lock = new LeaderLock(opened, installation);
      followOlderRelay(lock);
      whyNoLeader = UNDECIDED;
      if (followUntilAcquired(lock)) {
        // A takeover that is done within a pulse is not reported as a time with no leader.
        if (!othersLease.passed()) {
          othersLease = Deadline.in(BETWEEN_PULSES);
        }
        awaitEarlierLeaders(lock);
        lead(lock);
      }
    }
  }

  private void followOlderRelay(LeaderLock lock) {
    while (!loop.isClosed() && !lock.declare(EXPIRY)) {
      Deadline retry = Deadline.in(LOCKED_RETRY);
      long look = System.nanoTime();
      do {
        othersLease = Deadline.in(LEASE);
        replaced = hasLed;
        followed(look);
        look = System.nanoTime();
      } while (!loop.isClosed() && !retry.passed() && lock.markerExists());
    }
  }

  /** Returns false if the election was closed first. */
  private boolean followUntilAcquired(LeaderLock lock) {
    Backoff afterTie = new Backoff(Duration.ofMillis(50), BETWEEN_PULSES);
    int before = 0;
    Deadline silent = Deadline.now();
    while (!loop.isClosed()) {
      long look = System.nanoTime();
      boolean overdue = silent.passed();
      int consumers = lock.consumers();
      if (consumers > 0 && consumers != before) {
        silent = Deadline.in(SILENCE);
        if (before > 0) {
          othersLease = Deadline.in(LEASE);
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
    Deadline stopped = Deadline.in(HANDOVER);
    Backoff backoff = new Backoff(Duration.ofMillis(20), BETWEEN_PULSES);
    while (!loop.isClosed() && !stopped.passed() && !lock.earlierLeadersAreGone()) {
      lock.pulse();
      loop.sleep(backoff.next());
    }
  }

  /** Ends by throwing, or with the election. Closing the connection then frees the lock. */
  private void lead(LeaderLock lock) {
    lock.announce();
    Deadline first = Deadline.in(LEASE);
    while (!lock.pulse()) {
      if (first.passed() || loop.isClosed()) {
        throw new ServerException("another relay contends for the lock");
      }
      loop.sleep(BETWEEN_LOOKS);
    }
    lease = first;
    othersLease = Deadline.now();
    hasLed = true;
    whyNoLeader = "RabbitMQ has not confirmed this one's lock for " + LEASE.toSeconds() + " s";
    try {
      log.info("this relay is the leader");
      changed.run();
      loop.succeeded();
      renewUntilLost(lock);
    } finally {
      lease = Deadline.now();
      changed.run();
    }
  }

  private void renewUntilLost(LeaderLock lock) {
    Deadline silent = Deadline.in(SILENCE);
    for (loop.sleep(BETWEEN_PULSES); !loop.isClosed(); loop.sleep(BETWEEN_PULSES)) {
      Deadline renewed = Deadline.in(LEASE);
      Deadline nextSilent = Deadline.in(SILENCE);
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
    AmqpConnection last = connection;
    if (last != null) {
      DaemonThreads.start("election", last::close);
    }
  }
}

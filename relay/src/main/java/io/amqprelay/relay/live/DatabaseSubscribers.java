package io.amqprelay.relay.live;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.SerialExecutor;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StoredMessage;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The subscribers under one database name. One shared reader serves those that are up to date.
 * Those that resume are grouped by their position; the groups take turns at the catch-up readers, a
 * step each, and then join the shared one.
 *
 * <p>All state belongs to the thread of {@link #serial}. A reader's thread waits while that thread
 * delivers its step, so it holds one step at most.
 */
final class DatabaseSubscribers {
  /** Also how long the shared reader may outlast the last subscriber. */
  private static final Duration LONG_POLL = Duration.ofSeconds(5);

  /** How often a group that cannot go on is looked at. */
  private static final Duration RETRY = Duration.ofMillis(100);

  /** How long a copy of the database may take to get what another copy has. */
  private static final Duration COPY_LAG = Duration.ofMinutes(1);

  /** How long a group waits for another that started from its position and is being read for. */
  private static final Duration GATHERING = Duration.ofSeconds(30);

  private final MessageStore store;
  private final Executor catchUpReaders;
  private final Duration heartbeat;
  private final Executor serial = new SerialExecutor("live delivery");
  private final Map<MessageSubscriber, ReaderGroup> groups = new HashMap<>();

  /** By the position that they started from. */
  private final Map<String, Set<CatchUp>> running = new HashMap<>();

  /** Groups that still take subscribers, by their position. */
  private final Map<String, CatchUp> gathering = new HashMap<>();

  /** Null while no shared reader runs. */
  private @Nullable ReaderGroup shared;

  private long sharedUpdates;
  private boolean heartbeatIsScheduled;

  /** Subscribers that resume from one position. */
  private final class CatchUp {
    final ReaderGroup group = new ReaderGroup();
    final String start;
    final MessageFollower follower;
    final Deadline startBy = Deadline.in(GATHERING);
    @Nullable Deadline joinBy;

    CatchUp(String start) {
      this.start = start;
      follower = store.follow(Selection.ALL, start);
    }
  }

  DatabaseSubscribers(MessageStore store, Executor catchUpReaders, Duration heartbeat) {
    this.store = store;
    this.catchUpReaders = catchUpReaders;
    this.heartbeat = heartbeat;
  }

  void add(MessageSubscriber subscriber, @Nullable String position) {
    serial.execute(
        () -> {
          ReaderGroup current = sharedGroup();
          if (position == null || position.equals(current.reached())) {
            enter(current, subscriber);
            return;
          }
          enter(gathering.computeIfAbsent(position, CatchUp::new).group, subscriber);
          // Otherwise it gathers until a later heartbeat, lest each arrival start a group.
          if (!running.containsKey(position)) {
            startGathered(position);
          }
        });
  }

  void remove(MessageSubscriber subscriber) {
    serial.execute(
        () -> {
          ReaderGroup group = groups.remove(subscriber);
          if (group != null) {
            group.remove(subscriber);
          }
        });
  }

  private void enter(ReaderGroup group, MessageSubscriber subscriber) {
    groups.put(subscriber, group);
    group.add(subscriber);
    scheduleHeartbeat();
  }

  private void scheduleHeartbeat() {
    if (!heartbeatIsScheduled && !groups.isEmpty()) {
      heartbeatIsScheduled = true;
      after(heartbeat, this::sendPositions);
    }
  }

  private void sendPositions() {
    // First, since a subscriber that has just been given its position is not idle.
    List.copyOf(gathering.values()).forEach(this::reviewGathering);
    new HashSet<>(groups.values()).forEach(ReaderGroup::sendPosition);
    heartbeatIsScheduled = false;
    scheduleHeartbeat();
  }

  /**
   * Each group reads the same messages again, so thousands that come back over some seconds should
   * form few groups. But none waits for a group that is itself waiting for its clients.
   */
  private void reviewGathering(CatchUp waiting) {
    Set<CatchUp> ahead = running.getOrDefault(waiting.start, Set.of());
    if (ahead.stream().anyMatch(other -> other.group.reached() != null)) {
      // CouchDB has accepted the position, so the clients need not wait for their answer.
      waiting.group.start(waiting.start);
    }
    if (waiting.startBy.passed() || ahead.stream().noneMatch(other -> other.group.wantsMore())) {
      startGathered(waiting.start);
    }
  }

  private ReaderGroup sharedGroup() {
    if (shared == null) {
      ReaderGroup group = new ReaderGroup();
      shared = group;
      DaemonThreads.start("live changes", () -> readShared(group));
    }
    return shared;
  }

  /** On the shared reader's thread. */
  private void readShared(ReaderGroup group) {
    try {
      MessageFollower follower = store.follow(Selection.ALL, null);
      boolean needed = await(() -> deliverShared(group, follower, List.of()));
      while (needed) {
        List<StoredMessage> messages = follower.next(LONG_POLL);
        needed = await(() -> deliverShared(group, follower, messages));
      }
    } catch (RuntimeException e) {
      serial.execute(
          () -> {
            shared = null;
            fail(group, e);
          });
    }
  }

  /** Returns whether the shared reader is still needed. */
  private boolean deliverShared(
      ReaderGroup group, MessageFollower follower, List<StoredMessage> messages) {
    group.start(follower.position());
    group.deliver(messages, follower.position());
    sharedUpdates = follower.updatesRead();
    if (groups.isEmpty()) {
      shared = null;
    }
    return shared != null;
  }

  private void startGathered(String position) {
    CatchUp catchUp = gathering.remove(position);
    if (catchUp != null) {
      running.computeIfAbsent(position, unused -> new HashSet<>()).add(catchUp);
      proceed(catchUp);
    }
  }

  /** The group goes at the pace of its fastest subscriber. */
  private void proceed(CatchUp catchUp) {
    if (catchUp.group.members().isEmpty()) {
      running.computeIfPresent(
          catchUp.start, (unused, set) -> set.remove(catchUp) && set.isEmpty() ? null : set);
      if (!running.containsKey(catchUp.start)) {
        startGathered(catchUp.start);
      }
    } else if (catchUp.group.wantsMore()) {
      catchUpReaders.execute(() -> readStep(catchUp));
    } else {
      after(RETRY, () -> proceed(catchUp));
    }
  }

  /** On a catch-up reader's thread. */
  private void readStep(CatchUp catchUp) {
    try {
      List<StoredMessage> messages = catchUp.follower.next(Duration.ZERO);
      Duration pause = await(() -> deliverStep(catchUp, messages));
      after(pause, () -> proceed(catchUp));
    } catch (RuntimeException e) {
      serial.execute(
          () -> {
            fail(catchUp.group, e);
            proceed(catchUp);
          });
    }
  }

  /** Returns how long the group should wait before its next step. */
  private Duration deliverStep(CatchUp catchUp, List<StoredMessage> messages) {
    MessageFollower follower = catchUp.follower;
    catchUp.group.start(catchUp.start);
    catchUp.group.deliver(messages, follower.position());
    if (follower.isAtEnd() && hasPassedSharedReader(catchUp)) {
      ReaderGroup current = sharedGroup();
      takeMembers(catchUp.group).forEach(subscriber -> enter(current, subscriber));
      return Duration.ZERO;
    }
    return follower.isAtEnd() ? RETRY : Duration.ZERO;
  }

  /**
   * Whether the group has had all that the shared reader has delivered. Positions cannot be
   * compared, so the group reads to the end once more, on this thread: the shared reader delivers
   * nothing meanwhile. What it delivers afterwards may be a repeat.
   */
  private boolean hasPassedSharedReader(CatchUp catchUp) {
    MessageFollower follower = catchUp.follower;
    String reached = sharedGroup().reached();
    if (reached == null) {
      return false;
    } else if (reached.equals(follower.position())) {
      return true;
    }
    List<StoredMessage> messages = follower.next(Duration.ZERO);
    catchUp.group.deliver(messages, follower.position());
    if (!follower.isAtEnd()) {
      return false;
    }
    // On a cluster the two may read different copies, and the group's may still lack messages.
    if (catchUp.joinBy == null) {
      catchUp.joinBy = Deadline.in(COPY_LAG);
    }
    return follower.updatesRead() >= sharedUpdates || catchUp.joinBy.passed();
  }

  private void fail(ReaderGroup group, RuntimeException cause) {
    takeMembers(group).forEach(subscriber -> subscriber.fail(cause));
  }

  private List<MessageSubscriber> takeMembers(ReaderGroup group) {
    List<MessageSubscriber> members = List.copyOf(group.members());
    members.forEach(group::remove);
    members.forEach(groups::remove);
    return members;
  }

  private void after(Duration delay, Runnable task) {
    CompletableFuture.delayedExecutor(delay.toMillis(), MILLISECONDS, serial).execute(task);
  }

  /** Runs a task on the serial thread, and throws what it throws. */
  private <T> T await(Supplier<T> task) {
    try {
      return CompletableFuture.supplyAsync(task, serial).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}

package io.amqprelay.relay.replay;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.relay.amqp.NackException;
import io.amqprelay.store.Cursor;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The copies that one channel has published, from the first that is not settled. The broker
 * confirms in any order, and returns an unroutable message before it confirms it. Thread-safe.
 */
final class ConfirmWindow {
  static final Duration SILENCE = Duration.ofMinutes(1);

  /** One published copy. */
  record Copy(Cursor position, boolean exact) {}

  private final Republisher.Observer observer;
  private final NavigableMap<Long, Copy> unanswered = new TreeMap<>();
  private final NavigableMap<Long, Copy> afterPosition = new TreeMap<>();
  private final Map<Long, String> unroutable = new HashMap<>();
  private final Set<Long> refused = new HashSet<>();
  private long firstRefused = Long.MAX_VALUE;
  private @Nullable Cursor position;
  private @Nullable ServerException failure;
  private boolean closed;

  /** The observer hears of each message that {@link #position} passes. */
  ConfirmWindow(Republisher.Observer observer) {
    this.observer = observer;
  }

  synchronized void published(long tag, Copy copy) {
    unanswered.put(tag, copy);
    afterPosition.put(tag, copy);
  }

  /**
   * Notes that the broker has returned a copy.
   *
   * @param id null if the copy's headers cannot be parsed: it may then be any unanswered one
   * @param onlyThisOne whether other copies may still be routed, so that the run goes on
   */
  synchronized void returned(@Nullable String id, String reason, boolean onlyThisOne) {
    unanswered.forEach(
        (tag, copy) -> {
          boolean isThisOne = copy.position().id().equals(id);
          if (isThisOne && onlyThisOne) {
            unroutable.put(tag, reason);
          } else if (isThisOne || id == null) {
            refuse(tag, copy, reason);
          }
        });
  }

  synchronized void answered(long tag, boolean multiple, boolean ack) {
    Map<Long, Copy> answered = unanswered.subMap(multiple ? 0 : tag, true, tag, true);
    if (!ack) {
      answered.forEach((each, copy) -> refuse(each, copy, new NackException().getMessage()));
    }
    answered.forEach(
        (each, copy) -> {
          if (!refused.contains(each) && !unroutable.containsKey(each)) {
            observer.confirmed(copy.position().id(), copy.exact());
          }
        });
    answered.clear();
    long firstOpen =
        Math.min(firstRefused, unanswered.isEmpty() ? Long.MAX_VALUE : unanswered.firstKey());
    while (!afterPosition.isEmpty() && afterPosition.firstKey() < firstOpen) {
      Map.Entry<Long, Copy> first = afterPosition.pollFirstEntry();
      settle(first.getValue(), unroutable.remove(first.getKey()));
    }
    notifyAll();
  }

  /**
   * Moves the position past a copy, when all before it are settled.
   *
   * @param notSent why no queue has it; null if one has
   */
  synchronized void settle(Copy copy, @Nullable String notSent) {
    position = copy.position();
    if (notSent == null) {
      observer.sent(copy.position().id(), copy.exact());
    } else {
      observer.skipped(copy.position().id(), notSent);
    }
  }

  private void refuse(long tag, Copy copy, @Nullable String reason) {
    refused.add(tag);
    if (tag < firstRefused) {
      firstRefused = tag;
      failure = new ServerException("message " + copy.position().id() + ": " + reason);
    }
  }

  /** No more answers will come. */
  synchronized void closed(ServerException reason) {
    closed = true;
    failure = failure != null ? failure : reason;
    notifyAll();
  }

  /** Waits until so few are unanswered, or no answer can be expected. */
  synchronized void awaitAtMost(int most) throws InterruptedException {
    long deadline = System.nanoTime() + SILENCE.toNanos();
    while (unanswered.size() > most && !closed) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        closed(
            new ServerException(
                "the broker has not confirmed for a minute; it may have a memory or disk alarm"));
      } else {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
    }
  }

  synchronized @Nullable ServerException failure() {
    return failure;
  }

  /** This message and each before it is in a queue or was skipped. Null if that holds for none. */
  synchronized @Nullable Cursor position() {
    return position;
  }

  /** How many were published after the {@link #position}. */
  synchronized int publishedAfterPosition() {
    return afterPosition.size();
  }
}

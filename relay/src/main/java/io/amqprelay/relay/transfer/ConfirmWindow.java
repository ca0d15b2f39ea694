package io.amqprelay.relay.transfer;

import io.amqprelay.relay.amqp.NackException;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.server.ServerException;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The copies that one channel has published, from the first that no queue is known to have. The
 * broker confirms in any order, and returns an unroutable message before it confirms it.
 * Thread-safe.
 */
final class ConfirmWindow {
  private static final Duration SILENCE = Duration.ofMinutes(1);

  private final Runnable taken;
  private final NavigableMap<Long, Cursor> unanswered = new TreeMap<>();
  private final NavigableMap<Long, Cursor> afterPosition = new TreeMap<>();
  private long firstRefused = Long.MAX_VALUE;
  private @Nullable Cursor position;
  private @Nullable ServerException failure;
  private boolean closed;

  /** {@code taken} runs for each message that {@link #position} passes. */
  ConfirmWindow(Runnable taken) {
    this.taken = taken;
  }

  synchronized void published(long tag, Cursor message) {
    unanswered.put(tag, message);
    afterPosition.put(tag, message);
  }

  /** The id is null if the copy's headers cannot be parsed: it may then be any unanswered one. */
  synchronized void returned(@Nullable String id, String reason) {
    unanswered.forEach(
        (tag, message) -> {
          if (id == null || message.id().equals(id)) {
            refuse(tag, message, reason);
          }
        });
  }

  synchronized void answered(long tag, boolean multiple, boolean ack) {
    Map<Long, Cursor> answered = unanswered.subMap(multiple ? 0 : tag, true, tag, true);
    if (!ack) {
      answered.forEach((each, message) -> refuse(each, message, new NackException().getMessage()));
    }
    answered.clear();
    long firstOpen =
        Math.min(firstRefused, unanswered.isEmpty() ? Long.MAX_VALUE : unanswered.firstKey());
    while (!afterPosition.isEmpty() && afterPosition.firstKey() < firstOpen) {
      position = afterPosition.pollFirstEntry().getValue();
      taken.run();
    }
    notifyAll();
  }

  private void refuse(long tag, Cursor message, @Nullable String reason) {
    if (tag < firstRefused) {
      firstRefused = tag;
      failure = new ServerException("message " + message.id() + ": " + reason);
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

  /** A queue has this message and each before it. Null if that holds for none. */
  synchronized @Nullable Cursor position() {
    return position;
  }

  /** How many were published after the {@link #position}. */
  synchronized int publishedAfterPosition() {
    return afterPosition.size();
  }
}

package io.amqprelay.relay.consume;

import io.amqprelay.relay.stream.StreamPosition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One channel's unacked deliveries. They finish in any order, and the finished prefix is acked.
 * Thread-safe.
 */
final class UnackedDeliveries {
  private final AckSender sender;
  private final Deque<Entry> open = new ArrayDeque<>();
  private final AtomicInteger unsettled = new AtomicInteger();

  /** Whether a delivery was completed since the last look behind a waiting one. */
  private volatile boolean newlyDone;

  /** Set once the channel is about to close. An ack of the prefix would then cover the gaps. */
  private boolean closed;

  private volatile @Nullable StreamPosition reached;

  /** Sends {@code basic.ack}, if the channel is still there. */
  interface AckSender {
    void ack(long tag, boolean multiple);
  }

  /** One delivery. */
  final class Entry {
    private final long tag;
    private final @Nullable StreamPosition position;
    private volatile boolean done;
    private volatile boolean mayWaitLong;

    private Entry(long tag, @Nullable StreamPosition position) {
      this.tag = tag;
      this.position = position;
    }

    /** Lets it be acked. */
    void complete() {
      done = true;
      newlyDone = true;
      unsettled.decrementAndGet();
    }

    /** While it is the oldest, those behind it are acked one by one. */
    void mayWaitLong() {
      mayWaitLong = true;
    }

    /** Leaves it unacked, so no later delivery joins the acked prefix. */
    void giveBack() {
      unsettled.decrementAndGet();
    }
  }

  UnackedDeliveries(AckSender sender) {
    this.sender = sender;
  }

  /** Tags must come in the order of delivery, with none left out. */
  synchronized Entry expect(long tag, @Nullable StreamPosition position) {
    Entry entry = new Entry(tag, position);
    unsettled.incrementAndGet();
    open.add(entry);
    return entry;
  }

  synchronized void ackPrefix() {
    Entry last = null;
    while (!closed && !open.isEmpty() && open.element().done) {
      last = open.remove();
    }
    if (last != null) {
      reached = last.position;
      sender.ack(last.tag, true);
    }
    if (!closed && newlyDone && !open.isEmpty() && open.element().mayWaitLong) {
      newlyDone = false;
      ackSingly();
    }
  }

  private void ackSingly() {
    List<Entry> all = List.copyOf(open);
    open.clear();
    for (Entry entry : all) {
      if (entry.done) {
        sender.ack(entry.tag, false);
      } else {
        open.add(entry);
      }
    }
  }

  /** Before the channel closes, so that what is stored behind a gap is not delivered again. */
  synchronized void ackAllDone() {
    ackPrefix();
    ackSingly();
    open.clear();
    closed = true;
  }

  boolean allSettled() {
    return unsettled.get() == 0;
  }

  int unsettled() {
    return unsettled.get();
  }

  /** In a stream, the message up to which all are done. */
  @Nullable StreamPosition reached() {
    return reached;
  }
}

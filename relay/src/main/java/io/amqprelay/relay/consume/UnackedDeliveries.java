package io.amqprelay.relay.consume;

import io.amqprelay.relay.stream.StreamPosition;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One channel's unacked deliveries. They finish in any order, and the finished prefix is acked.
 * Thread-safe.
 */
final class UnackedDeliveries {
  private final Wire wire;
  private final Deque<Ticket> open = new ArrayDeque<>();
  private final AtomicInteger unsettled = new AtomicInteger();

  /** From then on, an ack of the prefix would cover deliveries that are not done. */
  private boolean closed;

  private volatile @Nullable StreamPosition reached;

  /** Sends {@code basic.ack}, if the channel is still there. */
  interface Wire {
    void ack(long tag, boolean andEarlier);
  }

  /** One delivery. */
  final class Ticket {
    private final long tag;
    private final @Nullable StreamPosition position;
    private volatile boolean done;

    private Ticket(long tag, @Nullable StreamPosition position) {
      this.tag = tag;
      this.position = position;
    }

    void settle(DeliveryOutcome outcome) {
      done = outcome != DeliveryOutcome.DROPPED;
      unsettled.decrementAndGet();
    }
  }

  UnackedDeliveries(Wire wire) {
    this.wire = wire;
  }

  /** Tags must come in the order of delivery, with none left out. */
  synchronized Ticket expect(long tag, @Nullable StreamPosition position) {
    Ticket ticket = new Ticket(tag, position);
    unsettled.incrementAndGet();
    open.add(ticket);
    return ticket;
  }

  synchronized void ackPrefix() {
    Ticket last = null;
    while (!closed && !open.isEmpty() && open.element().done) {
      last = open.remove();
    }
    if (last != null) {
      reached = last.position;
      wire.ack(last.tag, true);
    }
  }

  /** Before the channel closes, so that what is stored behind a gap is not delivered again. */
  synchronized void ackAllDone() {
    ackPrefix();
    open.stream().filter(ticket -> ticket.done).forEach(ticket -> wire.ack(ticket.tag, false));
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

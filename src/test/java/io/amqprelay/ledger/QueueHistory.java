package io.amqprelay.ledger;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What happened to one queue's messages: which were published, confirmed, delivered and acked.
 * Thread-safe.
 */
final class QueueHistory {
  /** A message on its way to a relay, at a time of {@link System#nanoTime}. */
  record Delivery(int n, long time) {}

  private final String queue;
  private final QueueType type;
  private final BitSet confirmed = new BitSet();
  private final BitSet acked = new BitSet();
  private final Map<Integer, Integer> copies = new HashMap<>();
  private final List<Delivery> deliveries = new ArrayList<>();
  private int published;

  QueueHistory(String queue, QueueType type) {
    this.queue = queue;
    this.type = type;
  }

  String queue() {
    return queue;
  }

  QueueType type() {
    return type;
  }

  /** Notes the publishing of a new message, and returns its number. */
  synchronized int publish() {
    return published++;
  }

  synchronized void publishAgain(int n) {
    copies.merge(n, 1, Integer::sum);
  }

  synchronized void confirm(int n) {
    confirmed.set(n);
  }

  synchronized void deliver(int n, long time) {
    deliveries.add(new Delivery(n, time));
  }

  synchronized void ack(int n) {
    // A stream's reader goes on from a saved offset, so it may never ack what it stored last.
    acked.set(type == QueueType.STREAM ? Math.min(n, acked.length()) : n, n + 1);
  }

  synchronized int published() {
    return published;
  }

  synchronized int timesPublished(int n) {
    return n < 0 || n >= published ? 0 : 1 + copies.getOrDefault(n, 0);
  }

  synchronized int copies() {
    return copies.values().stream().mapToInt(Integer::intValue).sum();
  }

  synchronized BitSet confirmed() {
    return (BitSet) confirmed.clone();
  }

  synchronized List<Delivery> deliveries() {
    return List.copyOf(deliveries);
  }

  /** Whether message {@code n} or a later one has been acked. */
  synchronized boolean ackedFrom(int n) {
    return acked.length() > n;
  }

  /** Whether a message from {@code n} on has been acked, and every confirmed one before it. */
  synchronized boolean caughtUpTo(int n) {
    int oldest = unfinished().nextSetBit(0);
    return ackedFrom(n) && (oldest < 0 || oldest >= n);
  }

  /** The confirmed messages that have not been acked. */
  synchronized BitSet unfinished() {
    BitSet unfinished = confirmed();
    unfinished.andNot(acked);
    return unfinished;
  }

  /** How many confirmed messages have been acked. */
  synchronized int finished() {
    BitSet finished = confirmed();
    finished.and(acked);
    return finished.cardinality();
  }
}

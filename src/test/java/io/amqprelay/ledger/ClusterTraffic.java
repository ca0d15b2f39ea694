package io.amqprelay.ledger;

import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * The messages of a run on clusters: a quorum queue and a stream. Each has its own publisher, since
 * the broker may confirm for one while the other has no leader.
 */
final class ClusterTraffic implements AutoCloseable {
  /** So many messages wait in each queue while a fault is being injected. */
  private static final int BACKLOG = 300;

  private static final Duration PROBE_INTERVAL = Duration.ofMillis(500);

  final QueueHistory quorum;
  final QueueHistory stream;
  private final Map<QueueHistory, Publisher> publishers = new LinkedHashMap<>();

  /** How many messages each queue had at some moment. */
  record Mark(int quorum, int stream) {}

  ClusterTraffic(Site site, long seed) {
    quorum = QueueType.QUORUM.declareAndListen(site);
    stream = QueueType.STREAM.declareAndListen(site);
    for (QueueHistory queue : queues()) {
      publishers.put(queue, new Publisher(site.servers().newAmqpClient(), List.of(queue), seed));
    }
  }

  List<QueueHistory> queues() {
    return List.of(quorum, stream);
  }

  /** Asks for about this many more messages, and does not wait for them. */
  void publish(int count) {
    publishers.values().forEach(publisher -> publisher.publish((count + 1) / 2));
  }

  /** Asks for more messages wherever the relays are about to run out. */
  void topUp() {
    publishers.forEach(
        (queue, publisher) ->
            publisher.publish(Math.max(0, BACKLOG - (publisher.asked() - queue.finished()))));
  }

  int asked() {
    return publishers.values().stream().mapToInt(Publisher::asked).sum();
  }

  int finished() {
    return quorum.finished() + stream.finished();
  }

  Mark mark() {
    return new Mark(quorum.published(), stream.published());
  }

  /** Whether each queue has had all older messages acked, and a newer one. */
  boolean caughtUpTo(Mark mark) {
    return quorum.caughtUpTo(mark.quorum) && stream.caughtUpTo(mark.stream);
  }

  /** What holds each queue back, for the message of a breach. */
  String describe(Mark mark) {
    return describe(quorum, mark.quorum) + "; " + describe(stream, mark.stream);
  }

  /**
   * Publishes a few messages at a time until the condition holds, and says whether it did by the
   * deadline. Only a new message proves that a queue flows.
   */
  boolean probeUntil(BooleanSupplier condition, long deadline) {
    long nextProbe = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() > deadline) {
        return false;
      }
      if (System.nanoTime() >= nextProbe) {
        publish(12);
        nextProbe = System.nanoTime() + PROBE_INTERVAL.toNanos();
      }
      Unchecked.run(() -> Thread.sleep(20));
    }
    return true;
  }

  private static String describe(QueueHistory queue, int mark) {
    return "%s: %,d confirmed since, %,d confirmed and not acked"
        .formatted(
            queue.type(),
            queue.confirmed().stream().filter(n -> n >= mark).count(),
            queue.unfinished().cardinality());
  }

  @Override
  public void close() {
    publishers.values().forEach(Publisher::close);
  }
}

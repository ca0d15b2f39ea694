package io.amqprelay.ledger;

import static io.amqprelay.ledger.DeliveryRecorder.unackedOn;

import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.ledger.Schedule.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/**
 * A part of a run: one or two relays on a site, a queue of each type, and faults one after another.
 * Each fault is injected in the middle of a burst of messages, and the next waits for the recovery.
 */
final class Phase implements AutoCloseable {
  /** Large enough to be hit, and small enough that draining it hardly adds to a recovery time. */
  private static final int BURST = 3_000;

  /** Published after each fault, to show that every queue flows again. */
  private static final int PROBE = 30;

  private static final int TRIES_TO_HIT = 5;
  private static final Duration TIMEOUT = Duration.ofSeconds(90);

  private final Site site;
  private final Map<String, QueueHistory> queues = new LinkedHashMap<>();
  private final List<ProxiedRelay> nodes = new ArrayList<>();
  private final List<InjectedFault> faults = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();
  private final Consumer<String> progress;
  private final Publisher publisher;

  /** Null for a consumer that is not the relay. */
  private final DeadLetterQueues deadLetters;

  private final DeadLetterRetries retries;

  Phase(Site site, ConsumerUnderTest subject, int relays, long seed, Consumer<String> progress) {
    this.site = site;
    this.progress = progress;
    for (QueueType type : QueueType.values()) {
      QueueHistory history = type.declareAndListen(site);
      queues.put(history.queue(), history);
    }
    deadLetters = subject == ConsumerUnderTest.RELAY ? new DeadLetterQueues(site) : null;
    retries = deadLetters == null ? null : new DeadLetterRetries(site, deadLetters.database());
    for (int i = 0; i < relays; i++) {
      nodes.add(new ProxiedRelay(site, subject, queues));
    }
    publisher = new Publisher(site.servers().newAmqpClient(), List.copyOf(queues.values()), seed);
  }

  /** Publishes at least this many messages: more, if a fault needs a further burst to hit. */
  LedgerReport run(int messages, List<Step> steps) {
    return run(messages, steps, null);
  }

  /** The same under retention, unless the archive is null. */
  LedgerReport run(int messages, List<Step> steps, PeriodArchive archive) {
    try {
      await("every relay to consume", this::allConsume);
      if (deadLetters != null) {
        deadLetters.publish();
      }
      for (int i = 0; i < steps.size(); i++) {
        int share = (messages - publisher.asked()) / (steps.size() - i);
        flow(share - BURST - PROBE);
        if (deadLetters != null) {
          retries.start(nodes.get(steps.get(i).relay() % nodes.size()).cli());
          deadLetters.publish();
        }
        hit(steps.get(i), Math.max(BURST / 10, Math.min(BURST, share - PROBE)));
        progress.accept(
            "%d/%d faults, %,d/%,d messages; last: %s"
                .formatted(i + 1, steps.size(), finished(), messages, last()));
      }
      flow(messages - publisher.asked());
      await("the queues to empty", this::allEmpty);
      if (deadLetters != null) {
        deadLetters.awaitStored();
        retries.finish(deadLetters.died());
      }
    } catch (ConditionTimeoutException stuck) {
      problems.add(stuck.getMessage());
    }
    publisher.close();
    if (archive != null) {
      progress.accept("waiting for the periods to expire");
      archive.awaitExpiry(problems::add);
    }
    nodes.forEach(ProxiedRelay::stop);
    progress.accept("reading CouchDB");
    return report(
        archive == null
            ? LedgerDocument.byFeed(site.couch(), site.messageDb())
            : archive.byFeed(queues));
  }

  /** Publishes with no fault, and waits until all messages so far are acked. */
  private void flow(int count) {
    publisher.publish(Math.max(0, count));
    for (int done = finished(); done < publisher.asked(); done = finished()) {
      int before = done;
      await("the ack of a confirmed message", () -> finished() > before);
    }
  }

  private void hit(Step step, int burst) {
    ProxiedRelay node = nodes.get(step.relay() % nodes.size());
    boolean onWayToCouchDb =
        step.type() == FaultType.CUT_COUCHDB || step.type() == FaultType.STALL_COUCHDB;
    for (int tries = 0; tries < TRIES_TO_HIT; tries++) {
      faults.add(inject(step, node, tries == 0 ? burst : BURST, tries >= 2 && !onWayToCouchDb));
      if (last().inFlight() > 0) {
        return;
      }
    }
    problems.add("\"" + step.type() + "\" never hit a message in flight");
  }

  /**
   * A relay that keeps up with the publisher may ack all that it holds before a fault takes effect.
   * {@code delayWrites} prevents that.
   */
  private InjectedFault inject(Step step, ProxiedRelay node, int burst, boolean delayWrites) {
    double point = delayWrites ? 0 : publisher.asked() + step.point() * burst / 2;
    Fault delay = delayWrites ? node.inject(FaultType.STALL_COUCHDB) : () -> {};
    publisher.publish(burst);
    await(
        "messages in flight",
        () ->
            finished() >= publisher.asked()
                || (finished() >= point && !unackedOn(node.connections()).isEmpty()));
    List<DeliveryRecorder> connections = node.connections();
    Set<LedgerMessage> inFlight = unackedOn(connections);
    long injected = System.nanoTime();
    try (Fault fault = node.inject(step.type())) {
      inFlight.retainAll(unackedOn(connections));
      delay.close();
      Unchecked.run(() -> Thread.sleep(step.length().toMillis()));
    }
    long ended = System.nanoTime();
    awaitRecovery(step.type());
    return new InjectedFault(step.type(), inFlight.size(), injected, ended, System.nanoTime());
  }

  /** Only a new message proves it: the ack of an old one may have waited in a stalled network. */
  private void awaitRecovery(FaultType from) {
    Map<QueueHistory, Integer> next = new LinkedHashMap<>();
    queues.values().forEach(queue -> next.put(queue, queue.published()));
    publisher.publish(PROBE);
    next.forEach(
        (queue, n) ->
            await(queue.queue() + " to flow after \"" + from + "\"", () -> queue.ackedFrom(n)));
    await("every relay to consume after \"" + from + "\"", this::allConsume);
  }

  private boolean allConsume() throws InterruptedException {
    Thread.sleep(50); // Each question costs the broker a channel.
    return shared().stream().allMatch(queue -> site.amqp().consumers(queue) >= nodes.size());
  }

  private boolean allEmpty() {
    return shared().stream().allMatch(queue -> site.amqp().depth(queue) == 0);
  }

  /** The queues that all relays consume, and that acks empty. A stream is neither. */
  private List<String> shared() {
    return queues.values().stream()
        .filter(history -> history.type() != QueueType.STREAM)
        .map(QueueHistory::queue)
        .toList();
  }

  private int finished() {
    return queues.values().stream().mapToInt(QueueHistory::finished).sum();
  }

  private InjectedFault last() {
    return faults.get(faults.size() - 1);
  }

  private LedgerReport report(Map<String, List<LedgerDocument>> feeds) {
    List<LedgerReport.QueueResult> results = new ArrayList<>();
    for (QueueHistory queue : queues.values()) {
      boolean ordered = nodes.size() == 1 || queue.type() == QueueType.STREAM;
      List<LedgerDocument> feed = feeds.getOrDefault(queue.queue(), List.of());
      MessageCounts counts = Checker.check(queue, feed, faults, ordered);
      results.add(new LedgerReport.QueueResult(nodes.size(), queue.type(), ordered, counts));
      feeds.remove(queue.queue());
    }
    feeds.forEach(
        (feed, stray) -> problems.add(stray.size() + " unexpected documents in feed " + feed));
    return new LedgerReport(results, faults, problems);
  }

  /** A broker that has just started may refuse a question about a queue. */
  static void await(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(condition);
  }

  @Override
  public void close() {
    if (retries != null) {
      retries.close();
    }
    publisher.close();
    nodes.forEach(ProxiedRelay::close);
  }
}

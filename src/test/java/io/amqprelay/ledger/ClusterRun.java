package io.amqprelay.ledger;

import static io.amqprelay.harness.PlainCouchClient.escape;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.MarkdownTable;
import io.amqprelay.harness.Site;
import io.amqprelay.ledger.ClusterSchedule.ClusterStep;
import io.amqprelay.ledger.LedgerReport.QueueResult;
import io.amqprelay.ledger.ListenerHistory.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/** A run on clusters: three relays, faults one after another, and then the counts. */
final class ClusterRun implements AutoCloseable {
  /** As docs/clusters.md advises. By default RabbitMQ waits a minute for a silent node. */
  static final String RABBITMQ_CONF = "net_ticktime = 10";

  /** As advised too. By default each attempt to reach a silent node again takes 7 s. */
  static final String RABBITMQ_ERL_ARGS = "-kernel net_setuptime 1";

  /** As {@link #RABBITMQ_CONF}, for CouchDB. */
  static final String COUCHDB_VM_ARGS = "-kernel net_ticktime 10";

  /**
   * The ledger reads no view, and three nodes that built the feed view would take most of the
   * processor. So that view is lazy too.
   */
  static final String COUCHDB_INI = "[ken]\nbatch_channels = 0\nincremental_channels = 0";

  private static final int SMALLEST_BURST = 300;
  private static final int TRIES_TO_HIT = 5;

  private final Site site;
  private final RunLog log;
  private final Map<String, QueueHistory> histories = new ConcurrentHashMap<>();
  private final ListenerHistory listeners = new ListenerHistory();
  private final List<ClusterRelay> relays = new ArrayList<>();
  private final List<InjectedFault> faults = new ArrayList<>();
  private final List<String> problems = new CopyOnWriteArrayList<>();
  private final ClusterTraffic traffic;
  private final ListenerChanges changes;
  private final ClusterFaultInjector injector;

  record Outcome(MarkdownTable listenersAndConflicts, LedgerReport report) {
    @Override
    public String toString() {
      return listenersAndConflicts + "\n" + report;
    }
  }

  ClusterRun(Cluster cluster, Site site, boolean oneNodeEach, long seed, RunLog log) {
    this.site = site;
    this.log = log;
    traffic = new ClusterTraffic(site, seed);
    site.editConfig(config -> config.put("feed-view", "lazy"));
    for (QueueHistory queue : traffic.queues()) {
      histories.put(queue.queue(), queue);
      listeners.added(queue.queue(), queue.queue());
    }
    for (int i = 0; i < Cluster.NODES.size(); i++) {
      List<Integer> nodes = new ArrayList<>(Cluster.NODES);
      Collections.rotate(nodes, -i);
      relays.add(
          new ClusterRelay(cluster, site, oneNodeEach ? nodes.subList(0, 1) : nodes, histories));
    }
    changes = new ListenerChanges(site, listeners, histories, seed, this::breach);
    injector = new ClusterFaultInjector(cluster, site, relays, traffic, log);
  }

  /**
   * Publishes at least this many messages. A run that gets stuck is still counted. The archive is
   * null without retention.
   */
  Outcome run(int messages, List<ClusterStep> steps, PeriodArchive archive) {
    attempt(
        () -> {
          awaitConsumers();
          changes.start();
          for (int i = 0; i < steps.size(); i++) {
            int share = (messages - traffic.asked()) / (steps.size() - i);
            hit(steps.get(i), Math.max(SMALLEST_BURST, share));
            log.event(
                "%d/%d faults, %,d/%,d messages; %s"
                    .formatted(
                        i + 1,
                        steps.size(),
                        traffic.finished(),
                        messages,
                        faults.get(faults.size() - 1)));
          }
          traffic.publish(Math.max(0, messages - traffic.asked()));
          awaitAcksOfAllAsked();
        });
    log.event("waiting until every node is back and holds every document");
    traffic.close();
    attempt(changes::stop);
    attempt(injector::awaitWholeClusters);
    attempt(this::awaitConsumers);
    attempt(this::checkListeners);
    attempt(this::awaitLastMessages);
    attempt(injector::awaitWholeClusters);
    if (archive != null) {
      log.event("waiting for the periods to expire");
      attempt(() -> archive.awaitExpiry(this::breach));
      archive.repeatedIds().forEach((id, times) -> log.event(id + " was stored at " + times));
    }
    log.event("reading CouchDB");
    return outcome(archive);
  }

  private void hit(ClusterStep step, int burst) {
    for (int tries = 0; tries < TRIES_TO_HIT; tries++) {
      InjectedFault fault = injector.inject(step, tries == 0 ? burst : SMALLEST_BURST);
      faults.add(fault);
      if (fault.inFlight() > 0) {
        return;
      }
      log.event("missed: " + fault);
    }
    breach("\"" + step.type() + "\" never hit a message in flight");
  }

  private void awaitConsumers() {
    Phase.await(
        "every relay to consume",
        () -> {
          Thread.sleep(100); // Each question costs the broker a channel.
          return site.amqp().consumers(traffic.quorum.queue()) >= relays.size();
        });
  }

  private void awaitAcksOfAllAsked() {
    for (int done = traffic.finished(); done < traffic.asked(); done = traffic.finished()) {
      int before = done;
      Phase.await("the ack of a confirmed message", () -> traffic.finished() > before);
    }
  }

  /** Each listener that is left must still get its messages. */
  private void awaitLastMessages() {
    for (String id : changes.added()) {
      Phase.await("a confirm from the exchange of " + id, () -> changes.publishTo(id));
    }
    Phase.await(
        "the acks of the last messages",
        () -> histories.values().stream().allMatch(history -> history.unfinished().isEmpty()));
  }

  private void checkListeners() {
    lasting(
            () -> {
              var config = site.couch().get(site.configDb() + "/config?conflicts=true");
              List<String> found = new ArrayList<>();
              found.addAll(
                  listeners.breachesIn(
                      "the config document", JsonNodes.texts(config.path("listen"), "/id")));
              found.addAll(
                  listeners.breachesIn(
                      "the result of list", JsonNodes.texts(site.rpc().list(), "/id")));
              found.addAll(listeners.missingQueues(site.amqp()::queueExists));
              if (config.has("_conflicts")) {
                found.add("the config document is left with _conflicts");
              }
              return found;
            })
        .forEach(this::breach);
  }

  /** The relays run until the documents are read, since it is they who resolve conflicts. */
  private Outcome outcome(PeriodArchive archive) {
    List<String> conflicted = new ArrayList<>();
    var feeds =
        archive == null
            ? LedgerDocument.byFeed(site.couch(), site.messageDb(), conflicted::add)
            : archive.byFeed(histories);
    List<String> left = lasting(() -> conflicted.stream().filter(this::hasConflicts).toList());
    if (!left.isEmpty()) {
      breach(
          "%,d documents are left with _conflicts, such as %s".formatted(left.size(), left.get(0)));
    }
    relays.forEach(relay -> attempt(relay::stop));

    List<QueueResult> results = new ArrayList<>();
    for (QueueHistory queue : traffic.queues()) {
      results.add(new QueueResult(queue.type().toString(), false, count(queue, feeds)));
    }
    MessageCounts added =
        histories.values().stream()
            .filter(queue -> !traffic.queues().contains(queue))
            .map(queue -> count(queue, feeds))
            .reduce(MessageCounts.NONE, MessageCounts::plus);
    results.add(new QueueResult("added listeners", false, added));
    feeds.keySet().removeAll(histories.keySet());
    feeds.forEach((feed, stray) -> breach(stray.size() + " unexpected documents in feed " + feed));

    int adds =
        listeners.in(State.ADDED, State.REMOVE_IN_DOUBT, State.REMOVED).size()
            - traffic.queues().size();
    if (adds == 0) {
      breach("no add was acknowledged, so the config was not tested");
    }
    var table = new MarkdownTable("listeners and conflicts", "count");
    table.add("adds acknowledged", String.valueOf(adds));
    table.add(
        "adds with an error or no reply",
        String.valueOf(listeners.in(State.ADD_IN_DOUBT, State.ABANDONED).size()));
    table.add("removes acknowledged", String.valueOf(listeners.in(State.REMOVED).size()));
    table.add("DOCUMENTS WITH _conflicts", String.valueOf(left.size()));
    return new Outcome(table, new LedgerReport(results, faults, List.copyOf(problems)));
  }

  private static MessageCounts count(QueueHistory queue, Map<String, List<LedgerDocument>> feeds) {
    return Checker.checkOnCluster(queue, feeds.getOrDefault(queue.queue(), List.of()));
  }

  private boolean hasConflicts(String id) {
    return site.couch()
        .get(site.messageDb() + "/" + escape(id) + "?conflicts=true")
        .has("_conflicts");
  }

  /** What the check still finds once the relays have had their time to put it right. */
  private static List<String> lasting(Supplier<List<String>> check) {
    try {
      return Awaitility.await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofSeconds(1))
          .atMost(ClusterFaultType.RECOVERY_LIMIT)
          .ignoreExceptions()
          .until(check::get, List::isEmpty);
    } catch (ConditionTimeoutException stillThere) {
      return check.get();
    }
  }

  /** A part that gets stuck or fails is a breach, and the later checks still run. */
  private void attempt(Runnable part) {
    try {
      part.run();
    } catch (ConditionTimeoutException stuck) {
      breach(stuck.getMessage());
    } catch (CompletionException | IllegalStateException | AssertionError failure) {
      breach("the run could not go on as planned: " + failure);
    }
  }

  private void breach(String text) {
    problems.add(text);
    log.breach(text);
  }

  @Override
  public void close() {
    changes.close();
    traffic.close();
    relays.forEach(ClusterRelay::close);
  }
}

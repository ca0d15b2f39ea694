package io.amqprelay.ledger;

import static io.amqprelay.ledger.ClusterFaultType.RECOVERY_LIMIT;
import static io.amqprelay.ledger.DeliveryRecorder.unackedOn;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.CouchCopies;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.ledger.ClusterSchedule.ClusterStep;
import io.amqprelay.ledger.ClusterTraffic.Mark;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Injects one fault at a time in the middle of a burst of messages, and times the recovery. A
 * single node comes back in the background, and only the next fault of the same server waits for
 * it.
 */
final class ClusterFaultInjector {
  /** After so long with no storing and no fault, the run is given up. */
  private static final Duration GIVE_UP = Duration.ofMinutes(2);

  private static final Executor NEW_THREAD = work -> new Thread(work, "fault").start();

  private final Cluster cluster;
  private final Site site;
  private final List<ClusterRelay> relays;
  private final ClusterTraffic traffic;
  private final RunLog log;
  private final Map<Server, CompletableFuture<Void>> restoring = new EnumMap<>(Server.class);

  ClusterFaultInjector(
      Cluster cluster, Site site, List<ClusterRelay> relays, ClusterTraffic traffic, RunLog log) {
    this.cluster = cluster;
    this.site = site;
    this.relays = relays;
    this.traffic = traffic;
    this.log = log;
  }

  /** Returns once the relays store again. */
  InjectedFault inject(ClusterStep step, int burst) {
    ClusterFaultType type = step.type();
    ClusterRelay relay = relays.get(step.relay());
    prepare(type);
    double point = traffic.asked() + step.point() * burst / 2;
    traffic.publish(burst);
    Phase.await(
        "messages in flight at relay " + (step.relay() + 1),
        () -> {
          traffic.topUp();
          return traffic.finished() >= point && !unackedOn(relay.connections()).isEmpty();
        });

    int node = type.server == null ? 0 : relay.nodeInUse(type.server);
    List<ClusterRelay> affected = type.server == null ? List.of(relay) : relays;
    Set<DeliveryRecorder> connections = new HashSet<>();
    long injected = System.nanoTime();
    affected.forEach(each -> connections.addAll(each.connections()));
    var starting = CompletableFuture.supplyAsync(() -> begin(type, relay, node), NEW_THREAD);
    while (!starting.isDone()) {
      traffic.topUp();
      Unchecked.run(() -> Thread.sleep(5));
    }
    Fault fault = starting.join();
    int inFlight = unackedOn(connections).size();

    Duration recovery = recover(step, fault);
    long recovered = System.nanoTime();
    return new InjectedFault(type, inFlight, injected, recovered - recovery.toNanos(), recovered);
  }

  /** Waits until every node is back, and every CouchDB node holds every document. */
  void awaitWholeClusters() {
    restoring.values().forEach(CompletableFuture::join);
    cluster.restore();
    awaitEqualCopies();
  }

  private void prepare(ClusterFaultType type) {
    if (restoring.containsKey(type.server)) {
      restoring.remove(type.server).join();
    }
    if (type == ClusterFaultType.WIPE_COUCHDB_NODE) {
      awaitEqualCopies();
    }
  }

  private void awaitEqualCopies() {
    new CouchCopies(cluster, site.messageDb()).awaitEqualCounts();
    new CouchCopies(cluster, site.configDb()).awaitEqualCounts();
    for (String db : PeriodArchive.databases(site)) {
      var copies = new CouchCopies(cluster, db);
      Phase.await(
          "equal copies of " + db,
          () ->
              db.endsWith("-index")
                  || !site.couch().exists(db)
                  || Cluster.NODES.stream().map(copies::count).distinct().count() == 1);
    }
  }

  private Fault begin(ClusterFaultType type, ClusterRelay relay, int node) {
    int second = node % 3 + 1;
    return switch (type) {
      case KILL_RELAY -> relay.kill();
      case KILL_RABBITMQ_NODE, KILL_COUCHDB_NODE -> cluster.kill(type.server, node);
      case KILL_RABBITMQ_MAJORITY, KILL_COUCHDB_MAJORITY -> cluster.kill(type.server, node, second);
      case STALL_RABBITMQ_NODE, STALL_COUCHDB_NODE -> cluster.stall(type.server, node);
      case STALL_RABBITMQ_MAJORITY, STALL_COUCHDB_MAJORITY ->
          cluster.stall(type.server, node, second);
      case WIPE_RABBITMQ_NODE, WIPE_COUCHDB_NODE -> cluster.wipe(type.server, node);
      case DRAIN_RABBITMQ_NODE -> cluster.drain(node);
    };
  }

  /** Ends the fault, and returns how long the relays took to store while a majority was alive. */
  private Duration recover(ClusterStep step, Fault fault) {
    ClusterFaultType type = step.type();
    long since = System.nanoTime();
    Mark mark = traffic.mark();
    Unchecked.run(() -> Thread.sleep(step.length().toMillis()));
    if (type.takesMajority()) {
      fault.close();
      return awaitStoring(type, traffic.mark(), System.nanoTime(), () -> {});
    }
    if (!step.untilStoring()) {
      fault.close();
      return awaitStoring(type, mark, since, () -> {});
    }
    return awaitStoring(type, mark, since, () -> endInBackground(type, fault));
  }

  /** Runs {@code endFault} once the relays store again, or else at the limit. */
  private Duration awaitStoring(ClusterFaultType type, Mark mark, long since, Runnable endFault) {
    BooleanSupplier storing = () -> traffic.caughtUpTo(mark);
    inTime(type, storing, mark, since);
    endFault.run();
    if (!traffic.probeUntil(storing, System.nanoTime() + GIVE_UP.toNanos())) {
      throw new ConditionTimeoutException(
          "storing never went on after \"" + type + "\" (" + traffic.describe(mark) + ")");
    }
    return elapsed(since);
  }

  private void inTime(ClusterFaultType type, BooleanSupplier storing, Mark mark, long since) {
    if (!traffic.probeUntil(storing, since + RECOVERY_LIMIT.toNanos())) {
      log.breach(
          "no storing within %d s of \"%s\" (%s)"
              .formatted(RECOVERY_LIMIT.toSeconds(), type, traffic.describe(mark)));
    }
  }

  private void endInBackground(ClusterFaultType type, Fault fault) {
    if (type.server == null) {
      fault.close();
    } else {
      restoring.put(type.server, CompletableFuture.runAsync(fault::close, NEW_THREAD));
    }
  }

  private static Duration elapsed(long since) {
    return Duration.ofNanos(System.nanoTime() - since);
  }
}

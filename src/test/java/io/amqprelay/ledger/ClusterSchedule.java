package io.amqprelay.ledger;

import static io.amqprelay.ledger.ClusterFaultType.WIPE_COUCHDB_NODE;
import static java.util.stream.Collectors.partitioningBy;

import io.amqprelay.harness.ServerPair.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Chooses the faults of a run on clusters. The same seed gives the same schedule. */
final class ClusterSchedule {
  /**
   * One fault.
   *
   * @param relay the relay, from 0, that it kills or whose node it affects
   * @param point how far into a burst of messages it is injected, from 0 to 1
   * @param length how long it lasts at least
   * @param untilStoring whether it lasts until the relays store again despite it
   */
  record ClusterStep(
      ClusterFaultType type, int relay, double point, Duration length, boolean untilStoring) {}

  /** A wipe waits until the one before is refilled, which late in a run takes ten minutes. */
  private static final int MOST_COUCHDB_WIPES = 3;

  private ClusterSchedule() {}

  /** Every type comes once before any comes twice, so that a short run has them all. */
  static List<ClusterStep> of(long seed, int faults, List<ClusterFaultType> types) {
    Random random = new Random(seed);
    Map<ClusterFaultType, Integer> scheduled = new EnumMap<>(ClusterFaultType.class);
    List<ClusterStep> steps = new ArrayList<>();
    while (steps.size() < faults) {
      boolean wipesAreDone =
          types.size() > 1 && scheduled.getOrDefault(WIPE_COUCHDB_NODE, 0) >= MOST_COUCHDB_WIPES;
      var left = types.stream().filter(type -> !wipesAreDone || type != WIPE_COUCHDB_NODE).toList();
      for (ClusterFaultType type : round(left, steps.isEmpty(), random)) {
        steps.add(step(type, scheduled.merge(type, 1, Integer::sum), random));
      }
    }
    return List.copyOf(steps.subList(0, faults));
  }

  /**
   * Noticing a silent node takes the relay some time, so only every second stall waits for that.
   */
  private static ClusterStep step(ClusterFaultType type, int occurrence, Random random) {
    boolean untilStoring =
        switch (type) {
          case STALL_RABBITMQ_NODE, STALL_COUCHDB_NODE -> occurrence % 2 == 1;
          default -> !type.takesMajority();
        };
    Duration length = Duration.ofMillis(untilStoring ? 0 : 1_000 + random.nextInt(2_000));
    return new ClusterStep(type, random.nextInt(3), random.nextDouble(), length, untilStoring);
  }

  /** A later round starts with CouchDB's wipe, so that the node refills during the other faults. */
  private static List<ClusterFaultType> round(
      List<ClusterFaultType> types, boolean first, Random random) {
    List<ClusterFaultType> round = new ArrayList<>();
    types.forEach(type -> round.addAll(Collections.nCopies(first ? 1 : type.weight, type)));
    Collections.shuffle(round, random);
    if (!first) {
      round.sort(Comparator.comparing(type -> type != WIPE_COUCHDB_NODE));
    }
    return spreadOut(round);
  }

  /** RabbitMQ's nodes are slow to come back, so the other faults go evenly between theirs. */
  private static List<ClusterFaultType> spreadOut(List<ClusterFaultType> round) {
    var byServer = round.stream().collect(partitioningBy(type -> type.server == Server.RABBITMQ));
    var rabbitmq = byServer.get(true).iterator();
    var others = byServer.get(false).iterator();
    int count = byServer.get(true).size();
    List<ClusterFaultType> spread = new ArrayList<>();
    for (int i = 0; i < round.size(); i++) {
      boolean due = (i + 1) * count / round.size() > i * count / round.size();
      spread.add(due ? rabbitmq.next() : others.next());
    }
    return spread;
  }
}

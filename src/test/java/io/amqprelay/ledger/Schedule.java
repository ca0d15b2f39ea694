package io.amqprelay.ledger;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Chooses the faults of a run. The same seed gives the same schedule. */
final class Schedule {
  /**
   * One fault.
   *
   * @param relay which relay it affects, modulo their number
   * @param point how far into a burst of messages it is injected, from 0 to 1
   * @param length how long it lasts
   */
  record Step(FaultType type, int relay, double point, Duration length) {}

  /** Longer than three heartbeats, so that both ends give the connection up. */
  static final Duration LONG_STALL = Duration.ofSeconds(16);

  private Schedule() {}

  /** Every type comes once before any comes twice, so that a short run has them all. */
  static List<Step> of(long seed, int faults) {
    Random random = new Random(seed);
    Map<FaultType, Integer> scheduled = new EnumMap<>(FaultType.class);
    List<Step> steps = new ArrayList<>();
    while (steps.size() < faults) {
      for (FaultType type : remaining(steps.isEmpty(), random)) {
        Duration length = length(type, scheduled.merge(type, 1, Integer::sum), random);
        steps.add(new Step(type, random.nextInt(2), random.nextDouble(), length));
      }
    }
    return List.copyOf(steps.subList(0, faults));
  }

  /** Every third stall is a long one. */
  private static Duration length(FaultType type, int occurrence, Random random) {
    Duration brief = Duration.ofMillis(random.nextInt(1000));
    return switch (type) {
      case STALL_RABBITMQ, STALL_COUCHDB -> occurrence % 3 == 0 ? LONG_STALL : brief.plusSeconds(1);
      default -> brief;
    };
  }

  private static List<FaultType> remaining(boolean first, Random random) {
    List<FaultType> remaining = new ArrayList<>();
    for (FaultType type : FaultType.values()) {
      remaining.addAll(Collections.nCopies(first ? 1 : type.weight, type));
    }
    Collections.shuffle(remaining, random);
    return remaining;
  }
}

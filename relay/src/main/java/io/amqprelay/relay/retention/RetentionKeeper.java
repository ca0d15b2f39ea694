package io.amqprelay.relay.retention;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.periods.PeriodRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the config document's retention while the relay is the leader. The other relays only
 * keep their lists of periods fresh. Thread-safe.
 */
public final class RetentionKeeper {
  private static final Duration BETWEEN_ROUNDS = Duration.ofMillis(500);

  private final PeriodRegistry registry;
  private final ConfigDocument config;
  private final Map<String, PeriodSchedule> schedules = new ConcurrentSkipListMap<>();

  public RetentionKeeper(PeriodRegistry registry, ConfigDocument config) {
    this.registry = registry;
    this.config = config;
  }

  /** Runs in the background until the relay is closed. */
  public void start(BooleanSupplier leader, BooleanSupplier closed) {
    DaemonThreads.start("retention", () -> run(leader, closed));
    DaemonThreads.start("repeats", () -> deleteRepeats(leader, closed));
  }

  private void deleteRepeats(BooleanSupplier leader, BooleanSupplier closed) {
    Sleeper pause = new Sleeper();
    while (!closed.getAsBoolean()) {
      for (PeriodSchedule schedule : schedules.values()) {
        schedule.deleteRepeats(() -> leader.getAsBoolean() && !closed.getAsBoolean());
      }
      pause.sleep(BoundaryRepeats.BETWEEN_ROUNDS);
    }
  }

  private void run(BooleanSupplier leader, BooleanSupplier closed) {
    Sleeper pause = new Sleeper();
    while (!closed.getAsBoolean()) {
      List<String> names = config.current().settings().databases();
      schedules.keySet().retainAll(names);
      for (String name : names) {
        RetentionRule rule = config.current().settings().retention().get(name);
        schedules
            .computeIfAbsent(name, it -> new PeriodSchedule(registry.of(it)))
            .round(rule, leader.getAsBoolean(), () -> leader.getAsBoolean() && stands(name, rule));
      }
      pause.sleep(BETWEEN_ROUNDS);
    }
  }

  /** An edit with a mistake in it may be an attempt to keep more. */
  private boolean stands(String name, @Nullable RetentionRule rule) {
    config.refresh();
    if (config.mistake() != null) {
      throw new ServerException("no period is dropped while the config document has a mistake");
    }
    return config.isCertain(it -> Objects.equals(rule, it.settings().retention().get(name)));
  }

  /** Of the names that have or had retention. Never blocks. */
  public List<RetentionStatus> statuses() {
    return schedules.values().stream()
        .map(PeriodSchedule::status)
        .filter(Objects::nonNull)
        .toList();
  }
}

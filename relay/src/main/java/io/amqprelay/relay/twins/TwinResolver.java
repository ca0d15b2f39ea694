package io.amqprelay.relay.twins;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Config;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodRegistry;
import io.amqprelay.relay.write.DatabaseWriters;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Deletes twins in the replicated databases that the relay writes to, while it is the leader. Its
 * own thread owns its state.
 */
public final class TwinResolver {
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);

  private static final Duration BETWEEN_OLD_PERIODS = Duration.ofSeconds(30);

  private final CouchClient couch;
  private final PeriodRegistry periods;
  private final DatabaseWriters writers;
  private final Supplier<Config> config;
  private final BooleanSupplier leader;
  private final Map<String, TwinScan> scans = new HashMap<>();
  private Deadline nextOldPeriods = Deadline.now();

  public TwinResolver(
      CouchClient couch,
      PeriodRegistry periods,
      DatabaseWriters writers,
      Supplier<Config> config,
      BooleanSupplier leader) {
    this.couch = couch;
    this.periods = periods;
    this.writers = writers;
    this.config = config;
    this.leader = leader;
  }

  /** Runs in the background until the relay is closed. */
  public void start(BooleanSupplier closed) {
    DaemonThreads.start("twins", () -> run(closed));
  }

  private void run(BooleanSupplier closed) {
    Sleeper pause = new Sleeper();
    while (!closed.getAsBoolean()) {
      boolean more = false;
      if (leader.getAsBoolean()) {
        for (TwinScan scan : replicated()) {
          more |= scan.step(() -> leader.getAsBoolean() && !closed.getAsBoolean());
        }
      } else {
        // Another leader moves the checkpoints meanwhile.
        scans.clear();
      }
      if (!more) {
        pause.sleep(BETWEEN_ROUNDS);
      }
    }
  }

  /** A single server is asked nothing. */
  private List<TwinScan> replicated() {
    List<TwinScan> found = new ArrayList<>();
    boolean withOld = nextOldPeriods.passed();
    Instant now = Instant.now();
    for (Database db : writers.replicated()) {
      found.add(scan(db.name()));
      List<Period> kept = periods.of(db.name()).known().kept(now);
      scans.keySet().removeIf(name -> isExpiredPeriod(Period.ofDatabase(db.name(), name), kept));
      kept.stream()
          .filter(it -> withOld || !it.isLongOver(now))
          .forEach(it -> found.add(scan(it.nameUnder(db.name()))));
    }
    nextOldPeriods = withOld ? Deadline.in(BETWEEN_OLD_PERIODS) : nextOldPeriods;
    if (!found.isEmpty()) {
      // Other relays may have set messages aside, though this one has no writer for that.
      TwinScan rejected = scan(Rejection.databaseFor(config.get().settings().messageDb()));
      if (rejected.isReplicated()) {
        found.add(rejected);
      }
    }
    return found;
  }

  private static boolean isExpiredPeriod(@Nullable Period period, List<Period> kept) {
    return period != null && !kept.contains(period);
  }

  private TwinScan scan(String db) {
    return scans.computeIfAbsent(db, name -> new TwinScan(couch.database(name)));
  }
}

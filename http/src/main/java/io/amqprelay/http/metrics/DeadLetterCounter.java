package io.amqprelay.http.metrics;

import com.google.common.collect.Comparators;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.replay.DeadLetters;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the open dead letters for a scrape, which a slow count must not hold up. It counts only in
 * the databases of dead-letter listeners. Thread-safe.
 */
final class DeadLetterCounter {
  private static final Logger log = LoggerFactory.getLogger(DeadLetterCounter.class);

  /**
   * A dead letter is about to expire in the last tenth of {@code keep}, or in the last day if that
   * is longer, but not before half of it.
   */
  private static final Duration WARNING = Duration.ofDays(1);

  /** The counts of one database. */
  record Counts(String db, long open, long expiring) {}

  private final Relay relay;

  private volatile List<Counts> last = List.of();
  private final SharedRead<List<Counts>> shared =
      new SharedRead<>("count-dead-letters", () -> last = read());

  DeadLetterCounter(Relay relay) {
    this.relay = relay;
  }

  /** The last counts, if new ones take over a second; none after a failure. */
  List<Counts> count() {
    return shared.get(last);
  }

  private List<Counts> read() {
    Config config = relay.config();
    try {
      return config == null
          ? List.of()
          : config.listen().stream()
              .map(it -> it.spec().command())
              .filter(ListenCommand::deadLetters)
              .map(it -> config.settings().database(it.db(), "db"))
              .distinct()
              .map(db -> count(config, db))
              .toList();
    } catch (ServerException | ConfigException e) {
      log.debug("the dead letters are not counted, so their series are absent", e);
      return List.of();
    }
  }

  private Counts count(Config config, String db) {
    DeadLetters letters = new DeadLetters(relay.installation().messages(config).get(db));
    RetentionRule rule = config.settings().retention().get(db);
    if (rule == null) {
      return new Counts(db, letters.countOpen(DateRange.ALWAYS), 0);
    }
    Duration left =
        Comparators.min(
            rule.keep().dividedBy(2), Comparators.max(rule.keep().dividedBy(10), WARNING));
    return new Counts(
        db,
        letters.countOpen(DateRange.ALWAYS),
        letters.countOpen(new DateRange(Instant.MIN, Instant.now().minus(rule.keep()).plus(left))));
  }
}

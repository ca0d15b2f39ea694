package io.amqprelay.commands.cli;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigKeys;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.config.SettingChange;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.PageQuery;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Finds what a change of the config may not do without {@code --yes}. It asks CouchDB. */
record ConfigRisks(Installation installation, Config before, Config after, Instant now) {
  private static final Duration SHORTEST_USUAL_KEEP = Duration.ofDays(1);

  /**
   * Each in plain words.
   *
   * @param first whether no config was saved before; the default database is then somebody else's
   */
  List<String> find(boolean first) {
    List<String> risks = new ArrayList<>();
    for (String db : first ? List.<String>of() : before.settings().databases()) {
      boolean wasDefault = db.equals(before.settings().messageDb());
      boolean stillAllowed = after.settings().databases().contains(db);
      if (!stillAllowed || (wasDefault && !db.equals(after.settings().messageDb()))) {
        long stored = count(db);
        if (stored > 0) {
          risks.add(
              "the %d messages in %s will be hidden from %s"
                  .formatted(stored, db, stillAllowed ? "reads that name no database" : "the API"));
        }
      }
    }
    if (!first
        && (!before.settings().amqpHost().equals(after.settings().amqpHost())
            || before.settings().amqpPort() != after.settings().amqpPort())) {
      risks.add(
          "relays without --amqp will move to the broker at %s:%d, and what waits in the present broker's queues stays there"
              .formatted(after.settings().amqpHost(), after.settings().amqpPort()));
    }
    new TreeMap<>(after.settings().retention()).forEach((db, rule) -> checkKeep(db, rule, risks));
    for (String key : after.unknownKeys()) {
      if (!before.unknownKeys().contains(key)) {
        risks.add(
            "the key %s is unknown, and has no effect (the keys are %s)"
                .formatted(
                    key,
                    ConfigKeys.defaults()
                        .propertyStream()
                        .map(Map.Entry::getKey)
                        .collect(Collectors.joining(", "))));
      }
    }
    return risks;
  }

  private void checkKeep(String db, RetentionRule rule, List<String> risks) {
    RetentionRule old = before.settings().retention().get(db);
    if (old != null && old.keep().equals(rule.keep())) {
      return;
    }
    String keep = SettingChange.inWords(rule.keep());
    if (rule.keep().compareTo(SHORTEST_USUAL_KEEP) < 0) {
      risks.add("the keep of %s is %s, which is under a day".formatted(db, keep));
    }
    if (old == null && count(db) > 0 && mayHaveOlder(db, rule.keep())) {
      risks.add("the messages in %s that are older than %s will be hidden".formatted(db, keep));
    } else if (old != null && old.keep().compareTo(rule.keep()) > 0 && count(db) > 0) {
      risks.add(
          "the messages in %s will be hidden and dropped after %s, and not after %s (a shorter keep waits up to a day, and status shows until when)"
              .formatted(db, keep, SettingChange.inWords(old.keep())));
    }
  }

  private long count(String db) {
    return installation.messages(before).any(db).diskUse().databases().stream()
        .mapToLong(DiskUse.Part::messages)
        .sum();
  }

  private boolean mayHaveOlder(String db, Duration keep) {
    Selection older = Selection.ALL.withDates(new DateRange(Instant.MIN, now.minus(keep)));
    try {
      MessagePage page =
          installation.messages(after).get(db).page(new PageQuery(older, 1, null, false));
      return !page.messages().isEmpty() || page.next() != null;
    } catch (ServerException withoutIndex) {
      return true;
    }
  }
}

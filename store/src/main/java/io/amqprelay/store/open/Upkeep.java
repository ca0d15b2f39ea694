package io.amqprelay.store.open;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Scheduler;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.store.IndexStatus;
import io.amqprelay.store.periods.PeriodList;
import io.amqprelay.store.repeats.RepeatScan;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The background work of a relay's stores: retention, indexes, feed views and repeats. Only the
 * leader writes; the other relays watch, for their status. Thread-safe.
 */
public final class Upkeep {
  private static final Duration BETWEEN_RETENTION_ROUNDS = Duration.ofMillis(500);
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(1);

  /** What the upkeep asks of its relay. */
  public interface Owner {
    RelaySettings settings();

    boolean isLeader();

    /**
     * Whether the config certainly has this rule for a name, or none for null. It is asked before
     * each drop, and throws to say why that is not known.
     */
    boolean isCertain(String name, @Nullable RetentionRule rule);
  }

  private final MessageStores stores;
  private final Owner relay;
  private final Map<String, StoreUpkeep> byName = new ConcurrentSkipListMap<>();
  private final Map<String, RepeatScan> rejected = new HashMap<>();

  public Upkeep(MessageStores stores, Owner relay) {
    this.stores = stores;
    this.relay = relay;
  }

  /**
   * It takes two of the scheduler's threads, so that indexing does not delay the making of periods.
   */
  public void start(Scheduler scheduler) {
    scheduler.repeat(
        BETWEEN_RETENTION_ROUNDS,
        () -> {
          retain();
          return false;
        });
    scheduler.repeat(BETWEEN_ROUNDS, this::round);
  }

  /** Makes and drops the periods that are due. */
  public void retain() {
    RelaySettings settings = relay.settings();
    byName.keySet().retainAll(settings.databases());
    for (String name : settings.databases()) {
      RetentionRule rule = settings.retention().get(name);
      of(name)
          .retention
          .round(rule, relay.isLeader(), () -> relay.isLeader() && relay.isCertain(name, rule));
    }
  }

  /** Takes one step for each database that needs one, and returns whether more is due at once. */
  public boolean round() {
    RelaySettings settings = relay.settings();
    boolean more = false;
    stores.indexes.written().dropOld();
    for (String name : settings.databases()) {
      more |= of(name).round(settings, relay::isLeader);
    }
    return deleteRejectedTwins(settings.messageDb()) || more;
  }

  /** Any relay may have set messages aside. A single server is asked nothing. */
  private boolean deleteRejectedTwins(String messageDb) {
    if (!relay.isLeader() || !of(messageDb).isReplicated()) {
      rejected.clear();
      return false;
    }
    return rejected
        .computeIfAbsent(
            Rejection.databaseFor(messageDb),
            name ->
                new RepeatScan(
                    stores.couch.database(name).onQueryConnections(),
                    null,
                    () -> PeriodList.NONE,
                    stores.clock))
        .step(List.of(), false, relay::isLeader);
  }

  private StoreUpkeep of(String name) {
    return byName.computeIfAbsent(name, unused -> new StoreUpkeep(stores, name));
  }

  /** Never blocks. */
  public List<IndexStatus> indexStatuses() {
    return byName.values().stream().flatMap(it -> it.indexStatus().stream()).toList();
  }

  /** Of the names that have or had retention. Never blocks. */
  public List<ObjectNode> retentionStatuses() {
    return byName.values().stream().flatMap(it -> it.retentionStatus().stream()).toList();
  }
}

package io.amqprelay.store.periods;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * The document that holds the {@link ClosedPeriods}. The leader closes periods, and whoever writes
 * to a closed one opens it again. Thread-safe.
 */
public final class ClosedPeriodsDocument {
  static final String ID = "closed";

  private static final Duration TRUSTED = Duration.ofMillis(900);

  private record Reading(ClosedPeriods periods, Deadline trustedUntil) {}

  private final Database db;
  private final RelayClock clock;
  private volatile Reading last;

  ClosedPeriodsDocument(Database db, RelayClock clock) {
    this.db = db;
    this.clock = clock;
    last = new Reading(ClosedPeriods.NONE, clock.in(Duration.ZERO));
  }

  /** As it was a second ago at most. */
  public ClosedPeriods current() {
    Reading known = last;
    return known.trustedUntil.passed()
        ? remember(
            CouchException.unlessNoDatabase(
                () -> requireNonNullElse(db.read(ID), Json.object()), Json.object()))
        : known.periods;
  }

  public void close(Map<Period, String> positions, List<Period> listed) {
    db.resolveIfConflicted(ID, (winner, loser) -> winner);
    remember(
        db.update(
            ID,
            old -> ClosedPeriods.read(old).closing(positions, listed, clock.instant()).toJson()));
  }

  public void reopen(Collection<Period> periods) {
    if (!Collections.disjoint(current().closed(), periods)) {
      remember(db.update(ID, old -> ClosedPeriods.read(old).reopening(periods).toJson()));
    }
  }

  private ClosedPeriods remember(JsonNode document) {
    ClosedPeriods periods = ClosedPeriods.read(document);
    last = new Reading(periods, clock.in(TRUSTED));
    return periods;
  }
}

package io.amqprelay.store.periods;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The document that holds the {@link ClosedPeriods}. The leader closes periods, and whoever writes
 * to a closed one opens it again. A write that fails is only reported: a period that stays open is
 * closed by a later round, and followers and the leader look at each closed period in turn.
 * Thread-safe.
 */
public final class ClosedPeriodsDocument {
  static final String ID = "closed";

  private static final Duration TRUSTED = Duration.ofMillis(900);

  /** A read that succeeds does not show that writes do, so a failure is reported for so long. */
  private static final Duration REPORTED = Duration.ofSeconds(10);

  private record Reading(ClosedPeriods periods, Deadline trustedUntil) {}

  private final Database db;
  private final RelayClock clock;
  private final ErrorState errors;
  private volatile Reading last;
  private volatile Deadline reportedUntil;

  ClosedPeriodsDocument(Database db, RelayClock clock) {
    this.db = db;
    this.clock = clock;
    errors = new ErrorState("the document " + db.name() + "/" + ID);
    reportedUntil = clock.in(Duration.ZERO);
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

  /** As {@link #current}, or as it was last read if that fails. */
  public ClosedPeriods currentOrLast() {
    reportingFailure(this::current);
    return last.periods;
  }

  /** Why it could not be read or written lately, or null. */
  public @Nullable String error() {
    String cause = errors.cause();
    return cause == null ? null : db.name() + "/" + ID + " cannot be read or written: " + cause;
  }

  public void close(Map<Period, String> positions, List<Period> listed) {
    reportingFailure(
        () -> {
          db.resolveIfConflicted(ID, (winner, loser) -> winner);
          remember(
              db.update(
                  ID,
                  old ->
                      ClosedPeriods.read(old)
                          .closing(positions, listed, clock.instant())
                          .toJson()));
        });
  }

  public void reopen(Collection<Period> periods) {
    if (!periods.isEmpty() && !Collections.disjoint(currentOrLast().closed(), periods)) {
      reportingFailure(
          () ->
              remember(db.update(ID, old -> ClosedPeriods.read(old).reopening(periods).toJson())));
    }
  }

  private void reportingFailure(Runnable access) {
    try {
      access.run();
      if (reportedUntil.passed()) {
        errors.clear();
      }
    } catch (ServerException e) {
      reportedUntil = clock.in(REPORTED);
      errors.report(e);
    }
  }

  private ClosedPeriods remember(JsonNode document) {
    ClosedPeriods periods = ClosedPeriods.read(document);
    last = new Reading(periods, clock.in(TRUSTED));
    return periods;
  }
}

package io.amqprelay.relay.write;

import io.amqprelay.client.couch.CouchException;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.SeqGenerator;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.Periods;
import io.amqprelay.relay.periods.RepeatSearch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A message database's name as its writer sees it. Where that has never had retention, all goes
 * straight to the plain database. Thread-safe.
 */
final class PeriodDestination implements Destination {
  private final CouchDestination plain;
  private final Periods periods;
  private final Supplier<@Nullable RetentionRule> rules;
  private final PeriodWrites writes;
  private final SeqGenerator lateSeqs = new SeqGenerator(this::now);
  private volatile boolean listIsRead;
  private volatile boolean denied;

  /** {@code rules} gives the name's rule as it is now, or null. See {@link PeriodWrites} too. */
  PeriodDestination(
      CouchDestination plain,
      Periods periods,
      Supplier<@Nullable RetentionRule> rules,
      Function<Period, RelayObserver> observers) {
    this.plain = plain;
    this.periods = periods;
    this.rules = rules;
    writes = new PeriodWrites(periods, plain, observers);
  }

  @Override
  public String name() {
    return plain.name();
  }

  @Override
  public void prepare() {
    denied = false;
    plain.prepare();
    try {
      if (!listIsRead) {
        periods.read();
      }
    } catch (CouchException e) {
      // With retention, the first write meets the denial too. Without, no new right is needed.
      if (!e.isDenied()) {
        throw e;
      }
    }
    listIsRead = true;
  }

  @Override
  public BulkAnswer write(List<PendingWrite> batch) {
    RetentionRule rule = rules.get();
    if (rule == null && periods.known().periods().isEmpty()) {
      return plain.write(batch);
    }
    Instant oldest = periods.known().oldestKept(rule, now());
    List<DatedDocument> documents = new ArrayList<>();
    for (PendingWrite write : batch) {
      // Its period may be dropped, and must not come back. No reader has had the message yet.
      if (oldest != null && Period.timeOf(write.received.seq()).isBefore(oldest)) {
        write.receiveAgain(lateSeqs.next());
      }
      RepeatSearch.Scope scope =
          RepeatSearch.Scope.of(
              !DocumentIds.isOfTime(write.document.id()),
              write.deliveredBefore,
              write.wasUnconfirmed());
      documents.add(new DatedDocument(write.document, Period.timeOf(write.received.seq()), scope));
    }
    BulkAnswer answer = writes.write(documents, rule);
    denied = answer instanceof BulkAnswer.Failure failure && failure.error().isDenied();
    return answer;
  }

  /** The leader drops periods by its own clock, so this relay's may not lag behind that. */
  private Instant now() {
    return Collections.max(List.of(Instant.now(), periods.known().time().seen()));
  }

  @Override
  public void afterAcks(List<NewDocument> documents, BulkAnswer answer) {
    plain.afterAcks(documents, answer);
  }

  @Override
  public void probe() {
    try {
      writes.probe(now(), rules.get());
    } catch (CouchException e) {
      denied = e.isDenied();
      throw e;
    }
  }

  @Override
  public long maxBatchBytes() {
    return plain.maxBatchBytes();
  }

  @Override
  public boolean deniesAccess() {
    return denied || plain.deniesAccess();
  }
}

package io.amqprelay.store.append;

import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import java.time.Instant;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The appender of a message database's name. Where that has never had retention, all goes straight
 * to the plain database. Thread-safe.
 */
public final class PeriodAppender implements Appender {
  /** A period's name has four digits for its year. */
  private static final long LATEST = Period.seqOf(Instant.parse("9999-01-01T00:00:00Z"));

  private final BulkWriter plain;
  private final PeriodDatabases periods;
  private final Supplier<@Nullable RetentionRule> rules;
  private final PeriodWrites writes;
  private volatile boolean listIsRead;
  private volatile boolean denied;

  /**
   * {@code rules} gives the name's rule as it is now, or null. See {@link BulkWriter} for {@code
   * afterCreation}.
   */
  public PeriodAppender(
      PeriodDatabases periods,
      Supplier<@Nullable RetentionRule> rules,
      Consumer<Database> afterCreation,
      BulkWriter.AnswerObserver observer) {
    this.periods = periods;
    this.rules = rules;
    plain = new BulkWriter(periods.plain(), afterCreation, observer, this::now);
    writes = new PeriodWrites(periods, plain);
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
    } catch (
        CouchException
            e) { // With retention, the first write meets the denial too. Without, no new right is
      // needed.
      if (!e.isDenied()) {
        throw e;
      }
    }
    listIsRead = true;
  }

  @Override
  public List<AppendOutcome> append(List<NewMessage> messages) {
    RetentionRule rule = rules.get();
    if (rule == null && periods.known().periods().isEmpty()) {
      return plain.append(messages);
    }
    Instant oldest = periods.known().oldestKept(rule, now());
    List<Optional<AppendOutcome>> unsent =
        messages.stream().map(it -> whyNotSent(it, oldest, rule)).toList();
    Iterator<AppendOutcome> sent =
        BatchSplitter.write(
                IntStream.range(0, messages.size())
                    .filter(i -> unsent.get(i).isEmpty())
                    .mapToObj(messages::get)
                    .toList(),
                part -> send(part, rule))
            .iterator();
    return unsent.stream().map(outcome -> outcome.orElseGet(sent::next)).toList();
  }

  /** The period of an expired message may be dropped, and must not come back. */
  private static Optional<AppendOutcome> whyNotSent(
      NewMessage message, @Nullable Instant oldest, @Nullable RetentionRule rule) {
    if (oldest != null && message.seq() < Period.seqOf(oldest)) {
      return Optional.of(new AppendOutcome(AppendOutcome.Kind.EXPIRED, ""));
    }
    return rule != null && (message.seq() < 0 || message.seq() > LATEST)
        ? Optional.of(
            new AppendOutcome(
                AppendOutcome.Kind.REFUSED,
                "its seq is in no period: " + Period.timeOf(message.seq())))
        : Optional.empty();
  }

  private BulkAnswer send(List<NewMessage> part, @Nullable RetentionRule rule) {
    BulkAnswer answer = writes.write(part, rule);
    denied = answer instanceof BulkAnswer.Failure failure && failure.error().isDenied();
    return answer;
  }

  /** The leader drops periods by its own clock, so this relay's may not lag behind that. */
  private Instant now() {
    return Collections.max(List.of(periods.clock().instant(), periods.known().time().seen()));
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

  @Override
  public long newSeq() {
    return plain.newSeq();
  }
}

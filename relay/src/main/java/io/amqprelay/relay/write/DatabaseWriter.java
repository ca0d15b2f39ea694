package io.amqprelay.relay.write;

import io.amqprelay.config.ListenCommand;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.document.Conversion;
import io.amqprelay.relay.document.ReceivedMessage;
import io.amqprelay.relay.rejected.Rejection;
import io.amqprelay.relay.server.ErrorState;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The way into one database. Up to three writers take batches from it. After a failure one of them
 * goes on alone, with backoff, until a write succeeds. Thread-safe.
 */
public final class DatabaseWriter {
  private static final int WRITERS = 3;

  /** Repeated bad logins lock an account. */
  private static final Duration AFTER_DENIAL = Duration.ofSeconds(10);

  private final DatabaseSetup target;
  private final DatabaseWriters store;
  private final PendingWrites waiting = new PendingWrites();
  private final BatchWriter writer;
  private final ErrorState trouble;
  private final Sleeper pause = new Sleeper();
  private int writers;

  /** Whether the last write succeeded. */
  private volatile boolean ready;

  /** Whether a writer has the job of making it ready. */
  private boolean mending;

  DatabaseWriter(DatabaseSetup target, DatabaseWriters store, BatchWriter.Refusals refusals) {
    this.target = target;
    this.store = store;
    writer = new BatchWriter(target.db(), waiting, refusals, store.observer());
    trouble = new ErrorState("database " + name());
  }

  public String name() {
    return target.db().name();
  }

  /** Whether to consume for it. Deliveries that cannot be stored would only go back. */
  public boolean ready() {
    return ready && store.answering();
  }

  /** Null while nothing is wrong. */
  public @Nullable String problem() {
    return trouble.cause();
  }

  /** Waits until it is ready or the deadline has passed. A pause between retries ends at once. */
  public boolean awaitReady(Deadline deadline) {
    if (!ready) {
      pause.wake();
    }
    return deadline.await(this::ready);
  }

  /**
   * Takes a message, which the claim will hear the end of. It blocks while memory is short.
   *
   * @return false if it was not taken: memory is short and nothing moves, or the claim is given up
   */
  public boolean offer(
      ReceivedMessage receipt, ListenCommand command, AckHandle claim, BooleanSupplier wanted) {
    Conversion conversion = Conversion.of(receipt, command);
    if (conversion instanceof Conversion.Filtered) {
      claim.settle(DeliveryOutcome.FILTERED);
      claim.acknowledge();
      return true;
    }
    long size = conversion instanceof Conversion.Ready it ? it.document().json().length : 0;
    AckHandle held = store.budget().admit(this, weight(receipt, conversion) + size, claim, wanted);
    if (held != null && conversion instanceof Conversion.Ready it) {
      add(receipt, it.document(), held);
    } else if (held != null && conversion instanceof Conversion.Refused refused) {
      store.setAside(new Rejection(receipt, name(), refused.reason()), List.of(held));
    }
    return held != null;
  }

  /** An attachment is the message's own bytes, unless they were unpacked. */
  private static long weight(ReceivedMessage receipt, Conversion conversion) {
    byte[] attached =
        conversion instanceof Conversion.Ready it ? it.document().attachments().get("body") : null;
    boolean unpacked = attached != null && attached.length != receipt.message().body().length;
    return receipt.message().weight() + (attached != null && unpacked ? attached.length : 0);
  }

  void add(ReceivedMessage receipt, NewDocument document, AckHandle claim) {
    waiting.add(receipt, document, claim);
    wake();
  }

  List<AckHandle> finish(PendingWrite entry) {
    return waiting.finish(entry);
  }

  /** Starts a writer if there is work for one. */
  synchronized void wake() {
    if (ready ? writers < WRITERS && !waiting.isEmpty() : !mending) {
      boolean mender = !ready;
      mending |= mender;
      writers++;
      store.execute(() -> work(mender));
    }
  }

  private void work(boolean startsAsMender) {
    boolean mender = startsAsMender;
    Backoff backoff = new Backoff();
    while (goesOn(mender)) {
      List<PendingWrite> batch = waiting.take();
      try {
        if (mender) {
          mend(batch);
          mender = false;
          backoff.reset();
        } else if (!batch.isEmpty()) {
          writer.write(batch);
        }
        target.wrote(batch.size());
      } catch (RuntimeException failure) {
        waiting.putBack(batch);
        mender = failed(failure, mender);
        if (mender) {
          boolean denied = failure instanceof CouchException couch && couch.isDenied();
          pause.sleep(denied ? AFTER_DENIAL : backoff.next());
        }
      }
    }
  }

  private synchronized boolean goesOn(boolean mender) {
    if (!store.halted() && (mender || (ready && !waiting.isEmpty()))) {
      return true;
    }
    writers--;
    return false;
  }

  private void mend(List<PendingWrite> batch) {
    target.prepare();
    if (batch.isEmpty()) {
      writer.prove();
    } else {
      writer.write(batch);
    }
    synchronized (this) {
      ready = true;
      mending = false;
      trouble.clear();
    }
    wake();
    store.changed();
  }

  /** Returns whether this writer is the one to try again. */
  private synchronized boolean failed(RuntimeException failure, boolean mender) {
    if (failure instanceof CouchException couch && couch.isMissing()) {
      target.forget();
    }
    if (!store.halted()) {
      trouble.report(failure);
      store.observer().retried();
    }
    boolean takesOver = mender || !mending;
    ready = false;
    mending = true;
    return takesOver;
  }

  synchronized boolean idle() {
    return writers == 0;
  }

  void halt() {
    pause.wake();
  }

  DatabaseSetup target() {
    return target;
  }
}

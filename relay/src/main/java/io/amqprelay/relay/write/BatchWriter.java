package io.amqprelay.relay.write;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the relay's promise: {@link #writeClassifyAck} acks a delivery only once CouchDB holds its
 * document. Thread-safe.
 */
final class BatchWriter {
  /** After so many failures, while other documents are stored, a document is refused. */
  private static final int MAX_FAILURES = 3;

  /** If more documents than this fail and none is stored, the fault is the server's. */
  private static final int MAX_BAD_DOCUMENTS = 8;

  private final Appender destination;
  private final PendingWrites pending;
  private final @Nullable RefusalHandler refusals;
  private final AtomicLong storedCount = new AtomicLong();

  /** Takes over the delivery of a message that the database will not store. */
  interface RefusalHandler {
    void setAside(Rejection rejection, HeldDelivery delivery);
  }

  /**
   * Writes to a message database, or to the rejected database if {@code refusals} is null. What
   * that one refuses has nowhere else to go, so it stays pending.
   */
  BatchWriter(Appender destination, PendingWrites pending, @Nullable RefusalHandler refusals) {
    this.destination = destination;
    this.pending = pending;
    this.refusals = refusals;
  }

  /** Throws unless each write of the batch is finished. The caller puts the others back. */
  void write(List<PendingWrite> batch) {
    List<String> errors = new ArrayList<>();
    for (List<PendingWrite> left = batch;
        !left.isEmpty();
        left = left.stream().filter(it -> !it.finished).toList()) {
      writeClassifyAck(left, errors);
      if (!errors.isEmpty()) {
        throw new ServerException(errors.get(0));
      }
    }
  }

  private void writeClassifyAck(List<PendingWrite> batch, List<String> errors) {
    long storedBefore = storedCount.get();
    List<AppendOutcome> outcomes =
        destination.append(batch.stream().map(PendingWrite::toMessage).toList());
    List<HeldDelivery> toAck = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      PendingWrite write = batch.get(i);
      AppendOutcome outcome = outcomes.get(i);
      switch (outcome.kind()) {
        case WRITTEN, EXISTS -> toAck.addAll(complete(write, outcome));
        case REFUSED -> setAside(write, outcome.reason(), errors);
        case FAILED -> countFailure(write, outcome, storedBefore, errors);
        case EXPIRED -> write.receiveAgain(destination.newSeq());
        case UNCONFIRMED -> {
          write.noteUnconfirmed(storedBefore, outcome);
          errors.add(outcome.reason());
        }
      }
    }
    toAck.forEach(delivery -> delivery.handle().sendAcks());
  }

  private List<HeldDelivery> complete(PendingWrite write, AppendOutcome outcome) {
    storedCount.incrementAndGet();
    // After an unconfirmed attempt, the document that exists is taken to be from that attempt.
    boolean isNew =
        outcome.kind() == AppendOutcome.Kind.WRITTEN
            || write.mayBeWritten
            || outcome.mayBeWritten();
    List<HeldDelivery> deliveries = pending.finish(write);
    for (HeldDelivery delivery : deliveries) {
      DeliveryOutcome stored = isNew ? DeliveryOutcome.STORED : DeliveryOutcome.REPEATED;
      delivery.complete(refusals == null ? DeliveryOutcome.REJECTED : stored);
      isNew = false;
    }
    return deliveries;
  }

  /**
   * An unknown error may be the server's and not the document's. So a document is refused only when
   * it keeps failing while others are stored, or fails twice as often when there are few others.
   */
  private void countFailure(
      PendingWrite write, AppendOutcome outcome, long storedBefore, List<String> errors) {
    String reason = outcome.reason();
    write.noteUnconfirmed(storedBefore, outcome);
    if (refusals == null) {
      setAside(write, reason, errors);
      return;
    }
    write.failures++;
    boolean othersAreStored = storedCount.get() > write.storedCountAtFirstFailure;
    if (othersAreStored
        ? write.failures >= MAX_FAILURES
        : write.failures >= 2 * MAX_FAILURES && pending.size() <= MAX_BAD_DOCUMENTS) {
      setAside(write, reason, errors);
    } else {
      errors.add("CouchDB failed on a document: " + reason);
    }
  }

  private void setAside(PendingWrite write, String reason, List<String> errors) {
    if (refusals != null) {
      refusals.setAside(
          new Rejection(write.received, destination.name(), reason), pending.refuse(write));
    } else {
      write.refusals++;
      errors.add("CouchDB failed on a document: " + reason);
    }
  }
}

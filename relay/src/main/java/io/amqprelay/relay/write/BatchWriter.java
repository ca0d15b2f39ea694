package io.amqprelay.relay.write;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.Rejection;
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

  private final Destination destination;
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
  BatchWriter(Destination destination, PendingWrites pending, @Nullable RefusalHandler refusals) {
    this.destination = destination;
    this.pending = pending;
    this.refusals = refusals;
  }

  /** Throws unless each write of the batch is finished. The caller puts the others back. */
  void write(List<PendingWrite> batch) {
    List<String> errors = new ArrayList<>();
    writeInParts(batch, errors);
    if (!errors.isEmpty()) {
      throw documentFailure(errors);
    }
  }

  /** Returns the first outcome: a batch is SPLIT or UNCONFIRMED either whole or not at all. */
  private RowOutcome writeClassifyAck(List<PendingWrite> batch, List<String> errors) {
    BulkAnswer answer = destination.write(batch);
    List<NewDocument> documents = batch.stream().map(it -> it.document).toList();
    List<RowOutcome> outcomes =
        RowClassifier.classify(batch.stream().map(it -> it.document.id()).toList(), answer);
    List<HeldDelivery> toAck = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      PendingWrite write = batch.get(i);
      RowOutcome outcome = outcomes.get(i);
      switch (outcome.kind()) {
        case WRITTEN, EXISTS -> toAck.addAll(complete(write, outcome));
        case REFUSED -> setAside(write, outcome.reason(), errors);
        case FAILED -> countFailure(write, outcome, errors);
        case SPLIT, UNCONFIRMED -> write.noteUnconfirmed(storedCount.get(), outcome);
      }
    }
    toAck.forEach(delivery -> delivery.handle().sendAcks());
    destination.afterAcks(documents, answer);
    return outcomes.get(0);
  }

  /** One document can fail its whole request, so that is halved until the document stands alone. */
  private void writeInParts(List<PendingWrite> batch, List<String> errors) {
    RowOutcome first = writeClassifyAck(batch, errors);
    if (first.kind() == RowOutcome.Kind.UNCONFIRMED) {
      throw new ServerException(first.reason());
    }
    if (first.kind() == RowOutcome.Kind.SPLIT) {
      writeInParts(batch.subList(0, batch.size() / 2), errors);
      if (errors.size() > MAX_BAD_DOCUMENTS) {
        throw documentFailure(errors);
      }
      writeInParts(batch.subList(batch.size() / 2, batch.size()), errors);
    }
  }

  private List<HeldDelivery> complete(PendingWrite write, RowOutcome outcome) {
    storedCount.incrementAndGet();
    // After an unconfirmed attempt, the document that exists is taken to be from that attempt.
    boolean isNew = outcome.kind() == RowOutcome.Kind.WRITTEN || write.mayBeWritten;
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
  private void countFailure(PendingWrite write, RowOutcome outcome, List<String> errors) {
    String reason = outcome.reason();
    write.noteUnconfirmed(storedCount.get(), outcome);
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
      errors.add(reason);
    }
  }

  private void setAside(PendingWrite write, String reason, List<String> errors) {
    if (refusals != null) {
      refusals.setAside(
          new Rejection(write.received, destination.name(), reason), pending.refuse(write));
    } else {
      write.refusals++;
      errors.add(reason);
    }
  }

  private static ServerException documentFailure(List<String> errors) {
    return new ServerException("CouchDB failed on a document: " + errors.get(0));
  }
}

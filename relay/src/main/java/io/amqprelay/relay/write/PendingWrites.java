package io.amqprelay.relay.write;

import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The unfinished writes to one database, in the order in which they are sent. Thread-safe. */
final class PendingWrites {
  private static final int BATCH_DOCUMENTS = 1_000;

  private final Deque<PendingWrite> queue = new ArrayDeque<>();

  /** Also those that are in a batch. */
  private final Map<String, PendingWrite> byId = new HashMap<>();

  synchronized void add(ReceivedMessage received, NewDocument document, HeldDelivery delivery) {
    PendingWrite write = byId.get(document.id());
    if (write == null) {
      write = new PendingWrite(received, document);
      byId.put(document.id(), write);
      queue.add(write);
    }
    write.copies.add(new PendingWrite.Copy(received, document, delivery));
    if (delivery.handle().mayBeRepeat()) {
      write.deliveredBefore = true;
    }
  }

  /**
   * Takes whatever waits, up to a batch's limits, and at least one document of any size. There is
   * no timer: batches grow under load, because more arrives while the last ones are written.
   */
  synchronized List<PendingWrite> takeBatch(long maxBytes) {
    List<PendingWrite> batch = new ArrayList<>();
    long bytes = 0;
    while (!queue.isEmpty() && batch.size() < BATCH_DOCUMENTS) {
      PendingWrite write = queue.element();
      if (write.isAbandoned()) {
        finish(queue.remove()).forEach(HeldDelivery::giveBack);
        continue;
      }
      bytes += write.document.encodedSize();
      if (bytes > maxBytes && !batch.isEmpty()) {
        break;
      }
      batch.add(queue.remove());
    }
    return batch;
  }

  /** Queues a batch's unfinished writes again. Those with errors go last, behind all others. */
  synchronized void putBack(List<PendingWrite> batch) {
    List<PendingWrite> all =
        Stream.concat(batch.stream().filter(write -> !write.finished), queue.stream())
            .sorted(Comparator.comparingInt(PendingWrite::errors))
            .toList();
    queue.clear();
    queue.addAll(all);
  }

  /** Forgets a write, and returns its deliveries, to which none is added any more. */
  synchronized List<HeldDelivery> finish(PendingWrite write) {
    write.finished = true;
    byId.remove(write.document.id());
    return write.copies.stream().map(PendingWrite.Copy::delivery).toList();
  }

  /**
   * Forgets a write that CouchDB refuses, and returns the delivery that brought its document. The
   * other copies are queued again: under a {@code dedupe} template they may differ, and be stored.
   */
  synchronized HeldDelivery refuse(PendingWrite write) {
    HeldDelivery first = finish(write).get(0);
    write.copies.stream().skip(1).forEach(it -> add(it.received(), it.document(), it.delivery()));
    return first;
  }

  /** Whether any write waits that is not in a batch. */
  synchronized boolean hasQueued() {
    return !queue.isEmpty();
  }

  synchronized int size() {
    return byId.size();
  }
}

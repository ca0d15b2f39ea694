package io.amqprelay.relay.write;

import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.document.ReceivedMessage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A lane's entries that are not finished, and the order in which they go. Thread-safe. */
final class PendingWrites {
  private static final int BATCH_DOCUMENTS = 1_000;
  private static final int BATCH_BYTES = 8 << 20;

  private final Deque<PendingWrite> queue = new ArrayDeque<>();

  /** Also those that a writer has taken. */
  private final Map<String, PendingWrite> byId = new HashMap<>();

  synchronized void add(ReceivedMessage receipt, NewDocument document, AckHandle claim) {
    PendingWrite entry = byId.get(document.id());
    if (entry == null) {
      entry = new PendingWrite(receipt, document);
      byId.put(document.id(), entry);
      queue.add(entry);
    }
    entry.claims.add(claim);
  }

  /** Whatever waits, up to a batch's limits. There is no timer: load makes batches grow. */
  synchronized List<PendingWrite> take() {
    List<PendingWrite> batch = new ArrayList<>();
    long bytes = 0;
    while (!queue.isEmpty() && batch.size() < BATCH_DOCUMENTS && bytes < BATCH_BYTES) {
      PendingWrite entry = queue.remove();
      if (entry.unwanted()) {
        finish(entry).forEach(claim -> claim.settle(DeliveryOutcome.DROPPED));
      } else {
        batch.add(entry);
        bytes += entry.document.size();
      }
    }
    return batch;
  }

  /** Returns what is left of a batch. Entries with setbacks go last, so that others get a turn. */
  synchronized void putBack(List<PendingWrite> batch) {
    List<PendingWrite> left = batch.stream().filter(entry -> !entry.finished).toList();
    for (int i = left.size() - 1; i >= 0; i--) {
      queue.addFirst(left.get(i));
    }
    List<PendingWrite> struck = queue.stream().filter(entry -> entry.setbacks() > 0).toList();
    queue.removeIf(entry -> entry.setbacks() > 0);
    struck.stream().sorted(Comparator.comparingInt(PendingWrite::setbacks)).forEach(queue::add);
  }

  /** Forgets an entry, and returns its claims, to which none is added any more. */
  synchronized List<AckHandle> finish(PendingWrite entry) {
    entry.finished = true;
    byId.remove(entry.document.id());
    return entry.claims;
  }

  synchronized boolean isEmpty() {
    return queue.isEmpty();
  }

  synchronized int unfinished() {
    return byId.size();
  }
}

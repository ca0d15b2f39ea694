package io.amqprelay.relay.write;

import io.amqprelay.config.Json;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.couch.Row;
import io.amqprelay.relay.server.ServerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Writes a batch, checks each row, and acks what CouchDB has confirmed. Thread-safe. */
final class BatchWriter {
  /** A local document is no message, and one that is deleted leaves nothing behind. */
  private static final NewDocument CANARY =
      NewDocument.of(Json.object().put("_id", "_local/amqp-relay").put("_deleted", true), Map.of());

  /** How often a document must fail with no stated fault, while others are stored. */
  private static final int STRIKES = 3;

  /** So few failing documents may all be bad; more, with none stored, are the server's fault. */
  private static final int FEW = 8;

  private final Database db;
  private final PendingWrites waiting;
  private final Refusals refusals;
  private final RelayObserver observer;
  private final AtomicLong written = new AtomicLong();

  /** Where a document goes that CouchDB will not take. */
  interface Refusals {
    /** Returns false if there is no such place, so that it has to be tried again. */
    boolean setAside(PendingWrite entry, String reason);
  }

  BatchWriter(Database db, PendingWrites waiting, Refusals refusals, RelayObserver observer) {
    this.db = db;
    this.waiting = waiting;
    this.refusals = refusals;
    this.observer = observer;
  }

  /** Throws unless every entry is finished. */
  void write(List<PendingWrite> batch) {
    List<String> doubts = new ArrayList<>();
    write(batch, doubts);
    if (!doubts.isEmpty()) {
      throw new ServerException("CouchDB failed on a document: " + doubts.get(0));
    }
  }

  private void write(List<PendingWrite> batch, List<String> doubts) {
    List<Row> rows;
    try {
      rows = send(batch);
    } catch (CouchException failure) {
      findCulprits(batch, failure, doubts);
      return;
    }
    List<AckHandle> settled = new ArrayList<>(batch.size());
    try {
      for (int i = 0; i < batch.size(); i++) {
        PendingWrite entry = batch.get(i);
        Row row = rows.get(i);
        switch (row.verdict()) {
          case WRITTEN -> settle(entry, DeliveryOutcome.STORED, settled);
          case CONFLICT ->
              settle(
                  entry, entry.unsure ? DeliveryOutcome.STORED : DeliveryOutcome.REPEATED, settled);
          case REFUSED -> refuse(entry, row.reason(), doubts);
          case UNCONFIRMED -> strike(entry, row.reason(), doubts);
        }
      }
    } finally {
      settled.forEach(AckHandle::acknowledge);
    }
  }

  private void settle(PendingWrite entry, DeliveryOutcome outcome, List<AckHandle> settled) {
    written.incrementAndGet();
    List<AckHandle> claims = waiting.finish(entry);
    for (int i = 0; i < claims.size(); i++) {
      claims.get(i).settle(i == 0 ? outcome : DeliveryOutcome.REPEATED);
    }
    settled.addAll(claims);
  }

  private List<Row> send(List<PendingWrite> batch) {
    long start = System.nanoTime();
    List<Row> rows = db.writeAll(batch.stream().map(entry -> entry.document).toList());
    observer.wrote(batch.size(), Duration.ofNanos(System.nanoTime() - start));
    return rows;
  }

  /** Throws unless CouchDB takes a bulk write that has no message in it. */
  void prove() {
    db.writeAll(List.of(CANARY));
  }

  /** One document can fail its whole batch, so the batch is halved until it stands alone. */
  private void findCulprits(List<PendingWrite> batch, CouchException failure, List<String> doubts) {
    batch.forEach(this::noteFailure);
    if (!failure.mayBeTheDocuments()) {
      throw failure;
    }
    prove();
    if (batch.size() > 1) {
      write(batch.subList(0, batch.size() / 2), doubts);
      write(batch.subList(batch.size() / 2, batch.size()), doubts);
    } else if (failure.status() < 500) {
      refuse(batch.get(0), failure.reason(), doubts);
    } else {
      strike(batch.get(0), failure.status() + " " + failure.reason(), doubts);
      if (doubts.size() > FEW) {
        throw failure;
      }
    }
  }

  private void noteFailure(PendingWrite entry) {
    entry.unsure = true;
    if (entry.writtenBeforeFailure < 0) {
      entry.writtenBeforeFailure = written.get();
    }
  }

  /** Where there is nothing else to store, the canary has to stand for the others. */
  private void strike(PendingWrite entry, String reason, List<String> doubts) {
    noteFailure(entry);
    entry.strikes++;
    boolean othersAreStored = written.get() > entry.writtenBeforeFailure;
    if (othersAreStored
        ? entry.strikes >= STRIKES
        : entry.strikes >= 2 * STRIKES && waiting.unfinished() <= FEW) {
      refuse(entry, reason, doubts);
    } else {
      doubts.add(reason);
    }
  }

  private void refuse(PendingWrite entry, String reason, List<String> doubts) {
    if (!refusals.setAside(entry, reason)) {
      entry.refusals++;
      doubts.add(reason);
    }
  }
}

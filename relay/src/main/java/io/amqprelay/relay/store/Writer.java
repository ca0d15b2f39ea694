package io.amqprelay.relay.store;

import io.amqprelay.config.Json;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.couch.Document;
import io.amqprelay.relay.couch.Row;
import io.amqprelay.relay.remote.ServerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Writes a batch, checks each row, and acks what CouchDB has confirmed. Thread-safe. */
final class Writer {
  /** A local document is no message, and one that is deleted leaves nothing behind. */
  private static final Document CANARY =
      Document.of(Json.object().put("_id", "_local/amqp-relay").put("_deleted", true), Map.of());

  /** How often a document must fail with no stated fault, while others are stored. */
  private static final int STRIKES = 3;

  /** So few failing documents may all be bad; more, with none stored, are the server's fault. */
  private static final int FEW = 8;

  private final Database db;
  private final Waiting waiting;
  private final Refusals refusals;
  private final Observer observer;
  private final AtomicLong written = new AtomicLong();

  /** Where a document goes that CouchDB will not take. */
  interface Refusals {
    /** Returns false if there is no such place, so that it has to be tried again. */
    boolean setAside(Entry entry, String reason);
  }

  Writer(Database db, Waiting waiting, Refusals refusals, Observer observer) {
    this.db = db;
    this.waiting = waiting;
    this.refusals = refusals;
    this.observer = observer;
  }

  /** Throws unless every entry is finished. */
  void write(List<Entry> batch) {
    List<String> doubts = new ArrayList<>();
    write(batch, doubts);
    if (!doubts.isEmpty()) {
      throw new ServerException("CouchDB failed on a document: " + doubts.get(0));
    }
  }

  private void write(List<Entry> batch, List<String> doubts) {
    List<Row> rows;
    try {
      rows = send(batch);
    } catch (CouchException failure) {
      findCulprits(batch, failure, doubts);
      return;
    }
    List<Claim> settled = new ArrayList<>(batch.size());
    try {
      for (int i = 0; i < batch.size(); i++) {
        Entry entry = batch.get(i);
        Row row = rows.get(i);
        switch (row.verdict()) {
          case WRITTEN -> settle(entry, Outcome.STORED, settled);
          case CONFLICT -> settle(entry, entry.unsure ? Outcome.STORED : Outcome.REPEATED, settled);
          case REFUSED -> refuse(entry, row.reason(), doubts);
          case UNCONFIRMED -> strike(entry, row.reason(), doubts);
        }
      }
    } finally {
      settled.forEach(Claim::acknowledge);
    }
  }

  private void settle(Entry entry, Outcome outcome, List<Claim> settled) {
    written.incrementAndGet();
    List<Claim> claims = waiting.finish(entry);
    for (int i = 0; i < claims.size(); i++) {
      claims.get(i).settle(i == 0 ? outcome : Outcome.REPEATED);
    }
    settled.addAll(claims);
  }

  private List<Row> send(List<Entry> batch) {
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
  private void findCulprits(List<Entry> batch, CouchException failure, List<String> doubts) {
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

  private void noteFailure(Entry entry) {
    entry.unsure = true;
    if (entry.writtenBeforeFailure < 0) {
      entry.writtenBeforeFailure = written.get();
    }
  }

  /** Where there is nothing else to store, the canary has to stand for the others. */
  private void strike(Entry entry, String reason, List<String> doubts) {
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

  private void refuse(Entry entry, String reason, List<String> doubts) {
    if (!refusals.setAside(entry, reason)) {
      entry.refusals++;
      doubts.add(reason);
    }
  }
}

package io.amqprelay.relay.write;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.BulkWrites;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.NewDocument;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** A database in CouchDB, and the requests that write to it. Thread-safe. */
final class CouchDestination implements Destination {
  private final Database db;
  private final Runnable createView;
  private final RelayObserver observer;
  private final BiConsumer<List<NewDocument>, List<JsonNode>> written;
  private final RequestLimits limits;
  private volatile boolean prepared;
  private volatile boolean denied;

  /** A database with no view and no index. */
  CouchDestination(Database db, RelayObserver observer) {
    this(db, () -> {}, observer, (documents, rows) -> {});
  }

  /** {@code written} gets each write's documents and CouchDB's rows for them, after the acks. */
  CouchDestination(
      Database db,
      Runnable createView,
      RelayObserver observer,
      BiConsumer<List<NewDocument>, List<JsonNode>> written) {
    this(db, createView, observer, written, new RequestLimits());
  }

  private CouchDestination(
      Database db,
      Runnable createView,
      RelayObserver observer,
      BiConsumer<List<NewDocument>, List<JsonNode>> written,
      RequestLimits limits) {
    this.limits = limits;
    this.written = written;
    this.db = db;
    this.createView = createView;
    this.observer = observer;
  }

  /** Another database on the same server, which therefore has the same limits. */
  CouchDestination sibling(Database other, RelayObserver itsObserver) {
    return new CouchDestination(other, () -> {}, itsObserver, written, limits);
  }

  /** Those of the ids whose documents it holds; none if the database is missing. */
  Set<String> held(List<String> ids) {
    Duration timeout = limits.timeout();
    try {
      return ids.isEmpty() ? Set.of() : db.bulkWrites().held(ids, timeout);
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return Set.of();
      } else if (e.isTimeout()) {
        limits.timedOut(timeout);
      }
      throw e;
    }
  }

  @Override
  public String name() {
    return db.name();
  }

  @Override
  public void prepare() {
    denied = false;
    if (!prepared) {
      try {
        db.create();
        createView.run();
      } catch (CouchException e) {
        throw noted(e);
      }
      prepared = true;
    }
  }

  @Override
  public BulkAnswer write(List<PendingWrite> batch) {
    return send(batch.stream().map(it -> it.document).toList());
  }

  BulkAnswer send(List<NewDocument> documents) {
    Duration timeout = limits.timeout();
    long start = System.nanoTime();
    try {
      BulkWrites.Response response = db.bulkWrites().write(documents, timeout);
      Duration latency = Duration.ofNanos(System.nanoTime() - start);
      limits.answered(latency);
      observer.wrote(documents.size(), latency);
      return new BulkAnswer.Rows(response.status(), response.rows());
    } catch (CouchException e) {
      long bytes = documents.stream().mapToLong(NewDocument::encodedSize).sum();
      boolean probeWritten = RowClassifier.canBeCausedByDocuments(e, bytes) && probeSucceeds();
      boolean tooLarge = e.isRequestTooLarge() || RowClassifier.isResetUpload(e, bytes);
      if (e.isTimeout()) {
        limits.timedOut(timeout);
      } else if (tooLarge && probeWritten && documents.size() > 1) {
        limits.tooLarge(bytes);
      }
      return new BulkAnswer.Failure(noted(e), bytes, probeWritten);
    }
  }

  @Override
  public void afterAcks(List<NewDocument> documents, BulkAnswer answer) {
    if (answer instanceof BulkAnswer.Rows rows) {
      written.accept(documents, rows.rows());
    }
  }

  @Override
  public void probe() {
    try {
      db.bulkWrites().probe(limits.timeout());
    } catch (CouchException e) {
      throw noted(e);
    }
  }

  private boolean probeSucceeds() {
    try {
      probe();
      return true;
    } catch (ServerException e) {
      return false;
    }
  }

  private CouchException noted(CouchException failure) {
    denied = failure.isDenied();
    if (failure.isMissing()) {
      prepared = false;
    }
    return failure;
  }

  @Override
  public long maxBatchBytes() {
    return limits.maxBytes();
  }

  @Override
  public boolean deniesAccess() {
    return denied;
  }
}

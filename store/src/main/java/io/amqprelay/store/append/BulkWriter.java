package io.amqprelay.store.append;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.BulkWrites;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.SeqGenerator;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.NewMessage;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One database in CouchDB, and the requests that write to it. By itself it is the appender of a
 * database without periods, such as the rejected one. Thread-safe.
 */
public final class BulkWriter implements Appender {
  private final Database db;
  private final Consumer<Database> afterCreation;
  private final AnswerObserver observer;
  private final RequestLimits limits;
  private final SeqGenerator seqs;
  private volatile boolean prepared;
  private volatile boolean denied;

  /** Hears of each request that CouchDB has answered with rows. */
  public interface AnswerObserver {
    void answered(List<NewDocument> documents, List<JsonNode> rows, Duration latency);
  }

  /** {@code afterCreation} runs whenever the database has been found or made. */
  public BulkWriter(
      Database db, Consumer<Database> afterCreation, AnswerObserver observer, InstantSource clock) {
    this(db, afterCreation, observer, new SeqGenerator(clock), new RequestLimits());
  }

  private BulkWriter(
      Database db,
      Consumer<Database> afterCreation,
      AnswerObserver observer,
      SeqGenerator seqs,
      RequestLimits limits) {
    this.db = db;
    this.afterCreation = afterCreation;
    this.observer = observer;
    this.seqs = seqs;
    this.limits = limits;
  }

  /** The writer of another database on the same server, which therefore has the same limits. */
  BulkWriter sibling(Database other) {
    return new BulkWriter(other, unused -> {}, observer, seqs, limits);
  }

  /**
   * The ids of which it holds a document whose {@code seq} is at least {@code oldest}. Null spares
   * reading the documents.
   */
  Set<String> held(List<String> ids, @Nullable Long oldest) {
    Duration timeout = limits.timeout();
    try {
      Set<String> held =
          new HashSet<>(ids.isEmpty() ? Set.of() : db.bulkWrites().held(ids, timeout));
      if (oldest != null && !held.isEmpty()) {
        Set<String> unexpired = new HashSet<>();
        db.queries()
            .documentsWithIds(
                List.copyOf(held),
                document -> {
                  if (document.isObject() && document.path("seq").asLong() >= oldest) {
                    unexpired.add(document.path("_id").asText());
                  }
                  return true;
                });
        return unexpired;
      }
      return held;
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
        afterCreation.accept(db);
      } catch (CouchException e) {
        throw noted(e);
      }
      prepared = true;
    }
  }

  @Override
  public List<AppendOutcome> append(List<NewMessage> messages) {
    return BatchSplitter.write(messages, this::send);
  }

  /** Sends one request. A failure is an answer too, and is not thrown. */
  BulkAnswer send(List<NewMessage> messages) {
    List<NewDocument> documents = messages.stream().map(NewMessage::document).toList();
    Duration timeout = limits.timeout();
    long start = System.nanoTime();
    try {
      BulkWrites.Response response = db.bulkWrites().write(documents, timeout);
      Duration latency = Duration.ofNanos(System.nanoTime() - start);
      limits.answered(latency);
      observer.answered(documents, response.rows(), latency);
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

  @Override
  public long newSeq() {
    return seqs.next();
  }
}

package io.amqprelay.store.append;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.store.AppendOutcome;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns CouchDB's answer to a bulk write into an outcome for each document. A pure function. */
final class RowClassifier {
  /** A smaller request fits the sockets' buffers, so the answer to it can be read. */
  private static final int LARGE_UPLOAD_BYTES = 256 << 10;

  private static final String RESET =
      "the connection is reset during its upload, as it is when a request is too large;"
          + " check max_http_request_size";

  private RowClassifier() {}

  /** Returns an outcome for each id, in the order in which their documents were sent. */
  static List<AppendOutcome> classify(List<String> ids, BulkAnswer answer) {
    if (answer instanceof BulkAnswer.Failure failure) {
      return Collections.nCopies(ids.size(), ofFailure(failure, ids.size()));
    }
    BulkAnswer.Rows rows = (BulkAnswer.Rows) answer;
    String defect = defect(ids, rows);
    return defect == null
        ? rows.rows().stream().map(RowClassifier::ofRow).toList()
        : Collections.nCopies(
            ids.size(), new AppendOutcome(AppendOutcome.Kind.UNCONFIRMED, defect));
  }

  /** Whether a failed request may have failed for its documents, and not for the server's state. */
  static boolean canBeCausedByDocuments(CouchException error, long bytes) {
    int status = error.status();
    return status == 400 || status == 413 || status == 500 || isResetUpload(error, bytes);
  }

  /** CouchDB resets an upload that is over its size limit before its 413 can be read. */
  static boolean isResetUpload(CouchException error, long bytes) {
    return error.isConnectionLost() && bytes > LARGE_UPLOAD_BYTES;
  }

  /** The documents are blamed only if the same request without them succeeds. */
  static boolean blamesDocuments(BulkAnswer answer) {
    return answer instanceof BulkAnswer.Failure failure
        && failure.probeWritten()
        && canBeCausedByDocuments(failure.error(), failure.bytes());
  }

  private static AppendOutcome ofFailure(BulkAnswer.Failure failure, int documents) {
    CouchException error = failure.error();
    if (!blamesDocuments(failure)) {
      return new AppendOutcome(AppendOutcome.Kind.UNCONFIRMED, String.valueOf(error.getMessage()));
    }
    if (documents
        > 1) { // CouchDB checks a whole request before it writes any of it, but a 500 can come
      // after that.
      return new AppendOutcome(
          AppendOutcome.Kind.UNCONFIRMED,
          String.valueOf(error.getMessage()),
          error.status() == 500);
    }
    return switch (error.status()) {
      case 400, 413 -> new AppendOutcome(AppendOutcome.Kind.REFUSED, error.reason());
      case 500 -> new AppendOutcome(AppendOutcome.Kind.FAILED, "500 " + error.reason());
      default -> new AppendOutcome(AppendOutcome.Kind.FAILED, RESET);
    };
  }

  /** Why no row of this answer can be relied on; null if they can. */
  static @Nullable String defect(List<String> ids, BulkAnswer.Rows answer) {
    if (answer.status() != 201) {
      return "CouchDB answered "
          + answer.status()
          + (answer.status() == 202 ? ": the write quorum was missed" : " in place of 201");
    }
    List<String> answered = answer.rows().stream().map(row -> row.path("id").asText()).toList();
    return answered.equals(ids) ? null : "CouchDB did not answer with a row for each document";
  }

  private static AppendOutcome ofRow(JsonNode row) {
    if (!row.has("error") && row.has("rev")) {
      return new AppendOutcome(AppendOutcome.Kind.WRITTEN, "");
    }
    return switch (row.path("error").asText()) {
      case "conflict" -> new AppendOutcome(AppendOutcome.Kind.EXISTS, "");
      case "forbidden", "unauthorized" ->
          new AppendOutcome(AppendOutcome.Kind.REFUSED, CouchException.reasonIn(row));
      default -> new AppendOutcome(AppendOutcome.Kind.FAILED, CouchException.reasonIn(row));
    };
  }
}

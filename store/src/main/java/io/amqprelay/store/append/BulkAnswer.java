package io.amqprelay.store.append;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import java.util.List;

/** What came of one {@code _bulk_docs} request. */
public sealed interface BulkAnswer {
  /** A status below 300, and the array that came with it. */
  record Rows(int status, List<JsonNode> rows) implements BulkAnswer {}

  /**
   * An error status, or no usable answer.
   *
   * @param bytes the size of the request's documents
   * @param probeWritten whether a write with no message in it succeeded straight afterwards
   */
  record Failure(CouchException error, long bytes, boolean probeWritten) implements BulkAnswer {}
}

package io.amqprelay.relay.write;

import io.amqprelay.message.document.NewDocument;
import java.util.List;

/** A database as its writer sees it. Thread-safe. */
interface Destination {
  String name();

  /** Creates the database and its view, unless they are known to exist. */
  void prepare();

  /** Sends one bulk write of new documents. A failed request is an answer too, and not thrown. */
  BulkAnswer write(List<PendingWrite> batch);

  /** Hears of a write once its deliveries are acked, for work that must not delay that. */
  default void afterAcks(List<NewDocument> documents, BulkAnswer answer) {}

  /** How many bytes of documents the next write should have at most. */
  long maxBatchBytes();

  /** Whether the last failure was for the login or its rights. */
  boolean deniesAccess();

  /** Throws unless the database takes a bulk write that has no message in it. */
  void probe();
}

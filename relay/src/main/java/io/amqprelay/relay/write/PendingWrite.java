package io.amqprelay.relay.write;

import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.document.ReceivedMessage;
import java.util.ArrayList;
import java.util.List;

/**
 * A document on its way to CouchDB, and the deliveries that wait for it. Its lane's lock guards the
 * claims; the rest belongs to the writer that has taken it.
 */
final class PendingWrite {
  final ReceivedMessage receipt;
  final NewDocument document;

  /** The first brought the document. The others are repeats that came before it was written. */
  final List<AckHandle> claims = new ArrayList<>(1);

  /** Whether a write of it went unconfirmed, so that a conflict may be that very write. */
  boolean unsure;

  /** How often it has failed by itself, for no stated fault of its own. */
  int strikes;

  /** How often it was refused and could not be set aside. */
  int refusals;

  /** How many documents the lane had written when this one first failed; else -1. */
  long writtenBeforeFailure = -1;

  boolean finished;

  PendingWrite(ReceivedMessage receipt, NewDocument document) {
    this.receipt = receipt;
    this.document = document;
  }

  int setbacks() {
    return strikes + refusals;
  }

  /** One with strikes stays: only writing it shows whether CouchDB takes messages again. */
  boolean unwanted() {
    return strikes == 0 && claims.stream().allMatch(AckHandle::abandoned);
  }
}

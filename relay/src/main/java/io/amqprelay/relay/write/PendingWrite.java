package io.amqprelay.relay.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.NewMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A document on its way to CouchDB, and the deliveries that wait for it. {@link PendingWrites}
 * guards the deliveries; the rest belongs to the thread that has taken it into a batch.
 */
final class PendingWrite {
  ReceivedMessage received;
  NewDocument document;

  /** Whether the broker may have delivered its message before, to any relay. */
  volatile boolean deliveredBefore;

  /** A delivery, with the message and the document that it brought. */
  record Copy(ReceivedMessage received, NewDocument document, HeldDelivery delivery) {}

  /** The first is being written. The others have its id, and came before it was stored. */
  final List<Copy> copies = new ArrayList<>(1);

  /** How often CouchDB failed on this document with an unknown error. */
  int failures;

  /** How often the rejected database did not take it. */
  int refusals;

  /** How many documents its writer had stored when this one first went unconfirmed; else -1. */
  long storedCountAtFirstFailure = -1;

  /**
   * Whether a request with this document got an answer that does not rule out that it was stored.
   */
  boolean mayBeWritten;

  boolean finished;

  PendingWrite(ReceivedMessage received, NewDocument document) {
    this.received = received;
    this.document = document;
  }

  NewMessage toMessage() {
    return new NewMessage(
        document,
        received.seq(),
        wasUnconfirmed() || (deliveredBefore && !DocumentIds.isOfTime(document.id())));
  }

  /** Gives the message a later {@code seq} and date, as a redelivery would. Its id stays. */
  void receiveAgain(long seq) {
    ReceivedMessage later =
        new ReceivedMessage(
            received.id(),
            seq,
            received.listener(),
            received.message(),
            received.alterations(),
            received.command());
    // The text stays as it is, byte for byte. Only the id and the feeds stand before these keys.
    String json = new String(document.json(), ISO_8859_1);
    json = json.replaceFirst(Pattern.quote(dateKeys(received)), dateKeys(later));
    document = new NewDocument(document.id(), json.getBytes(ISO_8859_1), document.attachments());
    received = later;
  }

  private static String dateKeys(ReceivedMessage message) {
    return "\"seq\":" + message.seq() + ",\"received\":" + message.envelope().path("received");
  }

  /** Keeps how many documents were stored by then, to tell later whether others get through. */
  void noteUnconfirmed(long storedCount, AppendOutcome outcome) {
    mayBeWritten |= outcome.mayBeWritten();
    if (!wasUnconfirmed()) {
      storedCountAtFirstFailure = storedCount;
    }
  }

  private boolean wasUnconfirmed() {
    return storedCountAtFirstFailure >= 0;
  }

  int errors() {
    return failures + refusals;
  }

  /**
   * Whether to drop it, since the broker delivers its messages again anyway. One that has failed is
   * written all the same: a probe would succeed, and so report a recovery that has not happened.
   */
  boolean isAbandoned() {
    return failures == 0 && copies.stream().noneMatch(it -> it.delivery().handle().canBeAcked());
  }
}

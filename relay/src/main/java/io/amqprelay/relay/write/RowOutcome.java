package io.amqprelay.relay.write;

/**
 * What CouchDB's answer means for one document of a bulk write.
 *
 * @param reason CouchDB's own words; empty if it holds the document
 * @param mayBeWritten whether this request may have stored the document, though it does not say so
 */
record RowOutcome(Kind kind, String reason, boolean mayBeWritten) {
  RowOutcome(Kind kind, String reason) {
    this(kind, reason, kind == Kind.FAILED || kind == Kind.UNCONFIRMED);
  }

  enum Kind {
    /** This request stored it. */
    WRITTEN,
    /** CouchDB holds a document of that id already. */
    EXISTS,
    /** CouchDB will not take this document, however often it is sent. */
    REFUSED,
    /** CouchDB failed on this document with an error that may pass. */
    FAILED,
    /** The request failed for its size or for one of its documents. Send it in smaller parts. */
    SPLIT,
    /** The answer says nothing about this document, which may or may not be stored. */
    UNCONFIRMED
  }

  boolean isStored() {
    return kind == Kind.WRITTEN || kind == Kind.EXISTS;
  }
}

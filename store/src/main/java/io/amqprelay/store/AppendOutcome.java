package io.amqprelay.store;

/**
 * What became of one message of an append.
 *
 * @param reason CouchDB's own words; empty if it holds the document
 * @param mayBeWritten whether this request may have stored the document, though it does not say so
 */
public record AppendOutcome(Kind kind, String reason, boolean mayBeWritten) {
  public AppendOutcome(Kind kind, String reason) {
    this(kind, reason, kind == Kind.FAILED || kind == Kind.UNCONFIRMED);
  }

  public enum Kind {
    /** This request stored it. */
    WRITTEN,
    /** CouchDB holds a document of that id already. */
    EXISTS,
    /** CouchDB will not take this document, however often it is sent. */
    REFUSED,
    /** CouchDB failed on this document with an error that may pass. */
    FAILED,
    /** Its {@code seq} is older than the store keeps, so it was not sent. */
    EXPIRED,
    /** The answer says nothing about this document, which may or may not be stored. */
    UNCONFIRMED
  }

  public boolean isStored() {
    return kind == Kind.WRITTEN || kind == Kind.EXISTS;
  }
}

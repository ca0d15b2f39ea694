package io.amqprelay.message.document;

import java.util.Set;

/** The stored document's format: its version, and the fields that the relay itself writes. */
public final class DocumentFields {
  /**
   * From version 2 on, a document says how its body was sent, unless the body itself shows that.
   */
  public static final int VERSION = 2;

  /** How the body was sent: a {@link JsonSpelling} note, or an object with the bytes themselves. */
  public static final String SENT_AS = "sent_as";

  /** Marks a text whose UTF-8 is the sender's bytes, though the message names another charset. */
  public static final String EXACT_BYTES = "exact_bytes";

  /** The attachment with the sender's bytes, where they are too many for {@link #SENT_AS}. */
  public static final String SENT_ATTACHMENT = "sent";

  /**
   * All but CouchDB's own. Any other field of a document comes from a {@code document} template.
   */
  public static final Set<String> OWN =
      Set.of(
          "v",
          "feed",
          "seq",
          "received",
          "listener",
          "exchange",
          "routing_key",
          "properties",
          HeaderTypes.FIELD,
          "format",
          "body",
          "original",
          "unpacked",
          EXACT_BYTES,
          SENT_AS);

  private DocumentFields() {}
}

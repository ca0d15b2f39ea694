package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.document.Attachments;
import io.amqprelay.message.document.StoredBody;
import java.io.IOException;
import java.io.OutputStream;

/** A stored or rejected message's document, and the way to its body. */
public final class StoredMessage {
  private final JsonNode document;
  private final Database db;

  /** Writes a body as it is read from CouchDB. It holds no document meanwhile. */
  public interface BodyCopy {
    void writeTo(OutputStream out) throws IOException;
  }

  public StoredMessage(JsonNode document, Database db) {
    this.document = document;
    this.db = db;
  }

  /** A field of over 20,000 tokens is held as JSON text, and can only be written out. */
  public JsonNode document() {
    return document;
  }

  public StoredBody body() {
    return new StoredBody(document, attachments());
  }

  public Attachments attachments() {
    return new Attachments() {
      @Override
      public <T> T read(String name, BodyText.StreamFunction<T> reader) {
        return db.queries().attachment(document.path("_id").asText(), name, reader::apply);
      }
    };
  }

  /** One of those that the document's {@code _attachments} names. */
  public BodyCopy attachment(String name) {
    return copyOf(db, document.path("_id").asText(), name);
  }

  private static BodyCopy copyOf(Database db, String id, String name) {
    return out -> db.queries().attachment(id, name, body -> body.transferTo(out));
  }
}

package io.amqprelay.store;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.document.Attachments;
import io.amqprelay.message.document.StoredBody;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Verdict;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** A stored or rejected message, and the way to its body. Not thread-safe. */
public final class StoredMessage extends DocumentContent {
  private final Database db;
  private final Attachments attachments;

  /** Writes a body as it is read from CouchDB. It holds no document meanwhile. */
  public interface BodyCopy {
    void writeTo(OutputStream out) throws IOException;
  }

  public StoredMessage(JsonNode document, Database db) {
    this(document, db, attachments(db, document.path("_id").asText(), null));
  }

  private StoredMessage(JsonNode document, Database db, Attachments attachments) {
    super(document, () -> new StoredBody(document, attachments).text());
    this.db = db;
    this.attachments = attachments;
  }

  /** A conflict or an earlier revision, whose attachments may differ from the winner's. */
  public static StoredMessage ofRevision(JsonNode revision, Database db) {
    return new StoredMessage(
        revision, db, attachments(db, revision.path("_id").asText(), Revisions.of(revision)));
  }

  /** A field of over 20,000 tokens is held as JSON text, and can only be written out. */
  public JsonNode document() {
    return envelope();
  }

  public StoredBody body() {
    return new StoredBody(document(), attachments());
  }

  public Attachments attachments() {
    return attachments;
  }

  private static Attachments attachments(Database db, String id, @Nullable String revision) {
    return new Attachments() {
      @Override
      public <T> T read(String name, BodyText.StreamFunction<T> reader) {
        return db.queries().attachment(id, revision, name, reader::apply);
      }
    };
  }

  /** One of the attachments that the document's {@code _attachments} names. */
  public BodyCopy attachment(String name) {

    return out -> attachments.read(name, body -> body.transferTo(out));
  }

  /** Whether it has attachments that can no longer be read, since it has been deleted. */
  public boolean hasLostAttachments() {
    return !document().path("_attachments").isEmpty() && db.read(id()) == null;
  }

  /**
   * A message that is deleted between the reads of its document and of its attachment is not
   * selected.
   */
  public static Verdict judge(Selection selection, MessageContent message) {
    try {
      return selection.judge(message);
    } catch (CouchException e) {
      if (e.isDeleted()) {
        return Verdict.NO_MATCH;
      }
      throw e;
    }
  }
}

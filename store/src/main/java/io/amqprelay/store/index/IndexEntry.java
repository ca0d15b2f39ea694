package io.amqprelay.store.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.document.DocumentFields;
import io.amqprelay.message.document.HeaderTypes;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.WordSet;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the index holds of one message.
 *
 * @param envelope the JSON of the document's other fields, as far as selections read them
 * @param body as the key's {@link IndexKey.BodyKind} says
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record IndexEntry(IndexKey key, byte[] envelope, byte[] body) {
  /** A larger body would make blocks of few messages, and the index as large as the data. */
  static final int BODY_BYTES = 64 << 10;

  private static final int WORDS_BYTES = 4 << 20;
  private static final int LISTED_BYTES = 512 << 10;
  private static final List<String> LEFT_OUT =
      List.of(
          "_id",
          "_rev",
          "_attachments",
          "seq",
          "feed",
          "body",
          "original",
          DocumentFields.SENT_AS,
          HeaderTypes.FIELD);

  /**
   * Reads a body that is an attachment. Null if the document is no message, or has been deleted.
   */
  static @Nullable IndexEntry of(StoredMessage message) {
    try {
      return message.feeds().isEmpty() ? null : of(message, message.text());
    } catch (CouchException e) {
      // The change that took the attachment away is listed later.
      if (e.isMissing() && !e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  private static IndexEntry of(StoredMessage message, @Nullable BodyText text) {
    JsonNode document = message.document();
    if (text == null) {
      return of(message, IndexKey.BodyKind.NOT_KEPT, new byte[0]);
    } else if (!text.isWithin(BODY_BYTES)) {
      return ofLarge(message, text);
    } else if (document.path("format").asText().equals("json")
        && !document.has("original")
        && !message.body().isAttached()) {
      return of(message, IndexKey.BodyKind.JSON, text.bytes());
    }
    String string = text.string();
    return string == null
        ? of(message, IndexKey.BodyKind.BINARY, new byte[0])
        : of(
            message,
            text.type().claimsJson() ? IndexKey.BodyKind.DECLARED_JSON : IndexKey.BodyKind.TEXT,
            string.getBytes(UTF_8));
  }

  private static IndexEntry ofLarge(StoredMessage message, BodyText text) {
    WordSet words = new WordSet(WORDS_BYTES);
    BodyValues.Kind kind = BodyValues.forEach(text, words);
    byte[] listed = String.join(" ", words.words()).getBytes(UTF_8);
    if (!words.isComplete() || listed.length > LISTED_BYTES) {
      return of(message, IndexKey.BodyKind.TOO_MANY_WORDS, new byte[0]);
    }
    return of(
        message,
        kind == BodyValues.Kind.JSON ? IndexKey.BodyKind.WORDS_OF_JSON : IndexKey.BodyKind.WORDS,
        listed);
  }

  private static IndexEntry of(StoredMessage message, IndexKey.BodyKind kind, byte[] body) {
    ObjectNode envelope =
        Json.object().<ObjectNode>setAll((ObjectNode) message.document()).without(LEFT_OUT);
    return new IndexEntry(
        new IndexKey(message.id(), message.seq(), message.feeds(), kind, message.failureGroup()),
        Json.bytes(envelope),
        body);
  }

  long bytes() {
    return key.id().length()
        + key.feeds().stream().mapToLong(String::length).sum()
        + envelope.length
        + body.length;
  }
}

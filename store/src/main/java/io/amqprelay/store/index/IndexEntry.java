package io.amqprelay.store.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.body.UnnamedCharset;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.MessageValues;
import io.amqprelay.message.select.WordSet;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import java.util.stream.Stream;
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
      Stream.concat(Stream.of("_id", "seq", "feed", "body"), FieldPath.NOT_INDEXED.stream())
          .toList();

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
        && !message.body().isAttached()
        && !MessageValues.hasUnreadHeaders(document)) {
      return of(message, IndexKey.BodyKind.JSON, text.bytes());
    }
    String string = text.string();
    IndexKey.BodyKind kind =
        text.type().claimsJson() ? IndexKey.BodyKind.DECLARED_JSON : IndexKey.BodyKind.TEXT;
    if (string != null) {
      return of(message, kind, string.getBytes(UTF_8));
    } else if (!UnnamedCharset.hasText(text)) {
      return of(message, IndexKey.BodyKind.BINARY, new byte[0]);
    }
    // A block's bodies are read as UTF-8, and conditions must fail on this one as they do on the
    // document.
    return text.type().charset().equals(UTF_8)
        ? of(message, kind, text.bytes())
        : ofLarge(message, text);
  }

  private static IndexEntry ofLarge(StoredMessage message, BodyText text) {
    WordSet words = new WordSet(WORDS_BYTES);
    BodyValues.Kind kind = BodyValues.forEach(text, words);
    words.addMarkOf(kind);
    byte[] listed = String.join(" ", words.words()).getBytes(UTF_8);
    if (!words.isComplete() || listed.length > LISTED_BYTES) {
      return of(message, IndexKey.BodyKind.TOO_MANY_WORDS, new byte[0]);
    }
    return of(
        message,
        kind == BodyValues.Kind.JSON && !MessageValues.hasUnreadHeaders(message.document())
            ? IndexKey.BodyKind.WORDS_OF_JSON
            : IndexKey.BodyKind.WORDS,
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

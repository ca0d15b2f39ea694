package io.amqprelay.store.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.util.RawValue;
import com.google.common.base.Splitter;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.MessageValues;
import io.amqprelay.message.select.WordSet;
import io.amqprelay.store.StoredMessage;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One message of a block. Not thread-safe. */
final class IndexedMessage implements MessageContent {
  private static final ContentType PLAIN = new ContentType("text/plain");

  /** UTF-8 never has the first byte, and text in other charsets never the second. */
  private static final byte[] NO_TEXT = {(byte) 0xff, 0};

  private final IndexKey key;
  private final IntFunction<byte[]> envelopes;
  private final IntFunction<byte[]> bodies;
  private final int row;
  private final Function<String, StoredMessage> documents;
  private @Nullable JsonNode envelope;
  private @Nullable BodyText text;
  private @Nullable StoredMessage stored;
  private @Nullable WordSet ownWords;

  /** {@code documents} reads a message from the message database. */
  IndexedMessage(
      IndexKey key,
      IntFunction<byte[]> envelopes,
      IntFunction<byte[]> bodies,
      int row,
      Function<String, StoredMessage> documents) {
    this.key = key;
    this.envelopes = envelopes;
    this.bodies = bodies;
    this.row = row;
    this.documents = documents;
  }

  @Override
  public String id() {
    return key.id();
  }

  @Override
  public long seq() {
    return key.seq();
  }

  @Override
  public List<String> feeds() {
    return key.feeds();
  }

  @Override
  public @Nullable FailureGroup failureGroup() {
    return key.failure();
  }

  @Override
  public JsonNode envelope() {
    if (envelope == null) {
      envelope = Json.read(envelopes.apply(row));
    }
    return envelope;
  }

  @Override
  public JsonNode bodyField() {
    return key.body() == IndexKey.BodyKind.JSON
        ? JsonNodeFactory.instance.rawValueNode(new RawValue(new String(bodies.apply(row), UTF_8)))
        : stored().bodyField();
  }

  @Override
  public @Nullable BodyText text() {
    if (text == null) {
      text =
          switch (key.body()) {
            case JSON, DECLARED_JSON -> new BodyText(ContentType.JSON, bodies.apply(row));
            case TEXT -> new BodyText(PLAIN, bodies.apply(row));
            case BINARY -> new BodyText(PLAIN, NO_TEXT);
            case NOT_KEPT -> null;
            case WORDS_OF_JSON, WORDS, TOO_MANY_WORDS -> stored().text();
          };
    }
    return text;
  }

  @Override
  public boolean mayHaveWords(Collection<String> words) {
    if (!key.body().isWords()) {
      return true;
    }
    if (ownWords == null) {
      ownWords = new WordSet(Long.MAX_VALUE);
      addWordsTo(ownWords);
    }
    return ownWords.words().containsAll(words);
  }

  /** Adds the words that the block knows it to have. */
  void addWordsTo(WordSet words) {
    if (key.body().isWords() || key.body() == IndexKey.BodyKind.TOO_MANY_WORDS) {
      MessageValues.ofEnvelope(envelope(), words);
      Splitter.on(' ').split(new String(bodies.apply(row), UTF_8)).forEach(words::add);
    } else {
      words.addMarkOf(MessageValues.forEach(this, words));
    }
  }

  private StoredMessage stored() {
    if (stored == null) {
      stored = documents.apply(key.id());
    }
    return stored;
  }
}

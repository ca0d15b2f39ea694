package io.amqprelay.store.index;

import io.amqprelay.message.failure.FailureGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a block knows of a message without unpacking its content. */
record IndexKey(
    String id, long seq, List<String> feeds, BodyKind body, @Nullable FailureGroup failure) {
  /** What a block holds of a body. Blocks store the ordinal. */
  enum BodyKind {
    /** The text of the document's own field {@code body}. */
    JSON,
    /** Other text, whose content type says JSON. */
    DECLARED_JSON,
    TEXT,
    /** Nothing: selections say the same of all bytes that are text in no charset. */
    BINARY,
    NOT_KEPT,
    /** The words of a large JSON body. The body itself is read from the message database. */
    WORDS_OF_JSON,
    /** The words of another large body. */
    WORDS,
    /** Nothing, since the body has too many different words. */
    TOO_MANY_WORDS;

    boolean isJson() {
      return this == JSON || this == WORDS_OF_JSON;
    }

    boolean isWords() {
      return this == WORDS_OF_JSON || this == WORDS;
    }
  }
}

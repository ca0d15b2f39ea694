package io.amqprelay.message.select;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.visible.Visibility;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored message as selections, counts and the index read it. Each part may cost a request when
 * it is first asked for. Not thread-safe.
 */
public interface MessageContent {
  String id();

  long seq();

  /** Each feed once; none for a document that is no message. */
  List<String> feeds();

  /** Null unless it is a dead letter. */
  @Nullable FailureGroup failureGroup();

  /** The document's fields. It may lack the body, the id, the {@code seq} and the feeds. */
  JsonNode envelope();

  /** The document's field {@code body}, which may be missing or held as JSON text. */
  JsonNode bodyField();

  /** The body as conditions read it; null if it was not kept. */
  @Nullable BodyText text();

  /** The {@link #text}, or as much of it as the conditions read that are about to judge it. */
  default @Nullable BodyText textForConditions() {
    return text();
  }

  /** False if it is known to lack one of these words, which spares reading a large body. */
  default boolean mayHaveWords(Collection<String> words) {
    return true;
  }

  /** The message as a reader with these limits sees it. */
  default MessageContent visibleTo(Visibility visibility) {
    return new VisibleContent(this, visibility);
  }
}

package io.amqprelay.relay.live;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.path.FieldTree;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.MessageValues;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.WordSet;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.visible.VisibleFields;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message that many subscribers judge. Its body is read once for all their conditions, and once
 * for all their searches. Not thread-safe.
 */
final class SharedMessage implements MessageContent {
  /** Reading a smaller body again costs less than sharing it. */
  private static final int SMALL_BYTES = 2 << 10;

  private static final int WORDS_BYTES = 16 << 20;

  private final MessageContent message;
  private final Collection<Selection> selections;
  private final Map<VisibleFields, MessageContent> visible = new HashMap<>();
  private @Nullable BodyText usedPart;
  private @Nullable WordSet words;

  SharedMessage(MessageContent message, Collection<Selection> selections) {
    this.message = message;
    this.selections = selections;
  }

  @Override
  public String id() {
    return message.id();
  }

  @Override
  public long seq() {
    return message.seq();
  }

  @Override
  public List<String> feeds() {
    return message.feeds();
  }

  @Override
  public @Nullable FailureGroup failureGroup() {
    return message.failureGroup();
  }

  @Override
  public JsonNode envelope() {
    return message.envelope();
  }

  @Override
  public JsonNode bodyField() {
    return message.bodyField();
  }

  @Override
  public @Nullable BodyText text() {
    return message.text();
  }

  /** Only the fields that some subscriber's conditions name. */
  @Override
  public @Nullable BodyText textForConditions() {
    BodyText whole = text();
    if (whole == null || whole.isWithin(SMALL_BYTES) || selections.size() == 1) {
      return whole;
    }
    if (usedPart == null) {
      FieldTree used = new FieldTree();
      for (Selection selection : selections) {
        selection.filter().addFieldsTo(used);
        selection.where().addFieldsTo(used);
      }
      usedPart = used.isWhole() ? whole : whole.only(used);
    }
    return usedPart;
  }

  @Override
  public boolean mayHaveWords(Collection<String> wanted) {
    if (words == null) {
      words = new WordSet(WORDS_BYTES);
      MessageValues.forEach(message, words);
    }
    return !words.isComplete() || words.words().containsAll(wanted);
  }

  /** No condition sees feeds, so readers with the same fields share what they see. */
  @Override
  public MessageContent visibleTo(Visibility visibility) {
    return visible.computeIfAbsent(
        visibility.fields(),
        unused -> new SharedMessage(message.visibleTo(visibility), selections));
  }
}

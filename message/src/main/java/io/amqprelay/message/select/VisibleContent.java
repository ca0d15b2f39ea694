package io.amqprelay.message.select;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.visible.Visibility;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message as if it held only what a reader with a token may see. Not thread-safe. */
final class VisibleContent implements MessageContent {
  private final MessageContent whole;
  private final Visibility visibility;
  private @Nullable JsonNode envelope;
  private @Nullable BodyText partOfBody;

  VisibleContent(MessageContent whole, Visibility visibility) {
    this.whole = whole;
    this.visibility = visibility;
  }

  @Override
  public String id() {
    return whole.id();
  }

  @Override
  public long seq() {
    return whole.seq();
  }

  @Override
  public List<String> feeds() {
    return visibility.fields().showsAnyOf("feed")
        ? whole.feeds().stream().filter(visibility.feeds()::contains).toList()
        : List.of();
  }

  @Override
  public @Nullable FailureGroup failureGroup() {
    return FailureGroup.of(envelope());
  }

  @Override
  public JsonNode envelope() {
    if (envelope == null) {
      envelope = visibility.of(whole.envelope());
    }
    return envelope;
  }

  /** A body of which nothing is visible is an empty object. */
  @Override
  public JsonNode bodyField() {
    JsonNode body = whole.bodyField();
    return requireNonNullElse(
        body.isMissingNode() ? null : visibility.fields().of("body", body), Json.object());
  }

  /** Hidden fields say how to read a body, so only one that is visible whole is read by them. */
  @Override
  public @Nullable BodyText text() {
    if (showsWholeBody()) {
      return whole.text();
    }
    if (partOfBody == null) {
      partOfBody = new BodyText(ContentType.JSON, Json.bytes(bodyField()));
    }
    return partOfBody;
  }

  @Override
  public @Nullable BodyText textForConditions() {
    return showsWholeBody() ? whole.textForConditions() : text();
  }

  @Override
  public boolean mayHaveWords(Collection<String> words) {
    return whole.mayHaveWords(words);
  }

  private boolean showsWholeBody() {
    return visibility.fields().showsWhole("body");
  }
}

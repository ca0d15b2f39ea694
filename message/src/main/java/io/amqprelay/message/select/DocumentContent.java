package io.amqprelay.message.select;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.failure.FailureGroup;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The content of a message whose document is at hand. Not thread-safe. */
public class DocumentContent implements MessageContent {
  private final JsonNode document;
  private final Supplier<@Nullable BodyText> readText;
  private final List<String> feeds;
  private @Nullable BodyText text;

  public DocumentContent(JsonNode document, Supplier<@Nullable BodyText> readText) {
    this.document = document;
    this.readText = readText;
    JsonNode feed = document.path("feed");
    feeds =
        !document.path("seq").isNumber()
            ? List.of()
            : feed.isTextual()
                ? List.of(feed.textValue())
                : feed.valueStream()
                    .filter(name -> feed.isArray() && name.isTextual())
                    .map(JsonNode::textValue)
                    .distinct()
                    .toList();
  }

  @Override
  public String id() {
    return document.path("_id").asText();
  }

  @Override
  public long seq() {
    return document.path("seq").asLong();
  }

  @Override
  public List<String> feeds() {
    return feeds;
  }

  @Override
  public @Nullable FailureGroup failureGroup() {
    return FailureGroup.of(document);
  }

  @Override
  public JsonNode envelope() {
    return document;
  }

  @Override
  public JsonNode bodyField() {
    return document.path("body");
  }

  @Override
  public @Nullable BodyText text() {
    if (text == null) {
      text = readText.get();
    }
    return text;
  }
}

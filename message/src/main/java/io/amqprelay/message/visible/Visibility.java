package io.amqprelay.message.visible;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a reader with a token sees of any message: some fields, and the names of its own feeds. */
public record Visibility(VisibleFields fields, Set<String> feeds) {
  /** A copy of a stored document with nothing else. It shares the values that are left whole. */
  public ObjectNode of(JsonNode document) {
    ObjectNode visible = Json.object();
    document.forEachEntry(
        (name, value) -> {
          JsonNode part = fields.of(name, name.equals("feed") ? ownFeeds(value) : value);
          if (part != null) {
            visible.set(name, part);
          }
        });
    return visible;
  }

  /**
   * Judges a stored document as if it held only what is visible. A body of which nothing is visible
   * is an empty object.
   *
   * @param wholeBody asked only if all of the body is visible, since hidden fields say how to read
   *     it
   */
  public Verdict judge(
      Conditions conditions, JsonNode document, Supplier<@Nullable BodyText> wholeBody) {
    if (!conditions.readBody() && conditions.where().isAll()) {
      // Only the date is left to judge, and that is always visible.
      return conditions.judge(document, () -> null);
    }
    ObjectNode visible = of(document);
    return conditions.judge(
        visible,
        fields.showsWhole("body")
            ? wholeBody
            : () ->
                new BodyText(
                    ContentType.JSON,
                    Json.bytes(requireNonNullElse(visible.get("body"), Json.object()))));
  }

  /** A list stays a list, so that a program need not expect another type. */
  private JsonNode ownFeeds(JsonNode feed) {
    return isOwn(feed)
        ? feed
        : Json.array().addAll(feed.valueStream().filter(this::isOwn).toList());
  }

  private boolean isOwn(JsonNode name) {
    return name.isTextual() && feeds.contains(name.textValue());
  }

  /**
   * Without the feeds that a document is not in. Readers with an equal result see the same of it.
   */
  public Visibility narrowedTo(JsonNode document) {
    JsonNode feed = document.path("feed");
    return new Visibility(
        fields,
        Stream.concat(Stream.of(feed), feed.valueStream())
            .filter(this::isOwn)
            .map(JsonNode::textValue)
            .collect(Collectors.toUnmodifiableSet()));
  }
}

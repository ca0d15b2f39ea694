package io.amqprelay.message.visible;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

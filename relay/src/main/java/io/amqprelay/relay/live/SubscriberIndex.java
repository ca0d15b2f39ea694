package io.amqprelay.relay.live;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.filter.TopicPattern;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the subscribers that may want a message, without looking at those of other feeds or ids. A
 * pattern is filed under its words before the first wildcard. Not thread-safe.
 */
final class SubscriberIndex {
  private enum Kind {
    FEED,
    FIRST_WORDS,
    CORRELATION_ID,
    MESSAGE_ID
  }

  private record Key(Kind kind, @Nullable String value) {}

  private static final Key ANY_FEED = new Key(Kind.FIRST_WORDS, "");

  private final Map<Key, Set<MessageSubscriber>> subscribers = new HashMap<>();

  void add(MessageSubscriber subscriber) {
    for (Key key : keys(subscriber.selection())) {
      subscribers.computeIfAbsent(key, unused -> new HashSet<>(2)).add(subscriber);
    }
  }

  void remove(MessageSubscriber subscriber) {
    for (Key key : keys(subscriber.selection())) {
      subscribers.computeIfPresent(
          key, (unused, set) -> set.remove(subscriber) && set.isEmpty() ? null : set);
    }
  }

  /** Each subscriber whose selection covers the message, once, and perhaps some others. */
  Set<MessageSubscriber> candidates(MessageContent message) {
    Set<MessageSubscriber> found = new HashSet<>();
    for (Key key : keys(message)) {
      found.addAll(subscribers.getOrDefault(key, Set.of()));
    }
    return found;
  }

  private static List<Key> keys(Selection selection) {
    if (selection.ids().messageId() != null) {
      return List.of(new Key(Kind.MESSAGE_ID, selection.ids().messageId()));
    } else if (selection.ids().correlationId() != null) {
      return List.of(new Key(Kind.CORRELATION_ID, selection.ids().correlationId()));
    } else if (selection.takesAnyFeed()) {
      return List.of(ANY_FEED);
    }
    List<Key> keys = new ArrayList<>();
    selection.feeds().forEach(feed -> keys.add(new Key(Kind.FEED, feed)));
    for (TopicPattern pattern : selection.patterns()) {
      keys.add(new Key(Kind.FIRST_WORDS, String.join(".", pattern.literalStart())));
    }
    return keys;
  }

  private static Set<Key> keys(MessageContent message) {
    JsonNode properties = Json.tree(message.envelope().path("properties"));
    Set<Key> keys = new HashSet<>();
    keys.add(ANY_FEED);
    keys.add(new Key(Kind.MESSAGE_ID, properties.path("message_id").textValue()));
    keys.add(new Key(Kind.CORRELATION_ID, properties.path("correlation_id").textValue()));
    for (String feed : message.feeds()) {
      keys.add(new Key(Kind.FEED, feed));
      keys.add(new Key(Kind.FIRST_WORDS, feed));
      for (int dot = feed.indexOf('.');
          dot >= 0 && dot <= TopicPattern.MAX_CHARACTERS;
          dot = feed.indexOf('.', dot + 1)) {
        keys.add(new Key(Kind.FIRST_WORDS, feed.substring(0, dot)));
      }
    }
    return keys;
  }
}

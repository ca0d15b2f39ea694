package io.amqprelay.relay.live;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Collections2;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.store.StoredMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The subscribers that one reader of {@code _changes} serves. Not thread-safe. */
final class ReaderGroup {
  /**
   * Subscribers that resume from the same position share a reader. So a group of more than this
   * many gives out a new position once a second at most, and its subscribers hold few different
   * ones when the relay stops.
   */
  static final int SMALL = 32;

  private static final Duration POSITION_INTERVAL = Duration.ofSeconds(1);

  /** Bounds the memory of a step whose every message goes to thousands of subscribers. */
  private static final int MAX_REFERENCES = 200_000;

  private final Set<MessageSubscriber> members = new LinkedHashSet<>();
  private final SubscriberIndex index = new SubscriberIndex();

  /** Up to where all messages are delivered; null until the reader has started. */
  private @Nullable String reached;

  /** The position that subscribers are given: {@link #reached}, or an earlier one. */
  private String given = "";

  private Deadline nextPosition = Deadline.now();

  void add(MessageSubscriber subscriber) {
    members.add(subscriber);
    index.add(subscriber);
    if (reached != null) {
      String position = position();
      subscriber.deliver(position, List.of(), position);
    }
  }

  void remove(MessageSubscriber subscriber) {
    if (members.remove(subscriber)) {
      index.remove(subscriber);
    }
  }

  Set<MessageSubscriber> members() {
    return members;
  }

  /** Whether some subscriber has passed on all that it was given. */
  boolean wantsMore() {
    return members.stream().anyMatch(MessageSubscriber::isIdle);
  }

  @Nullable String reached() {
    return reached;
  }

  /** Tells the subscribers where they start, unless that is done. */
  void start(String position) {
    if (reached == null) {
      reached = position;
      given = position;
      sendPosition();
    }
  }

  void sendPosition() {
    if (reached != null) {
      String position = position();
      members.forEach(member -> member.deliver(position, List.of(), position));
    }
  }

  /** Gives each subscriber its part of the messages that lie before {@code end}. */
  void deliver(List<StoredMessage> messages, String end) {
    String before = given;
    Map<MessageSubscriber, List<byte[]>> parts = new HashMap<>();
    int held = 0;
    for (StoredMessage stored : messages) {
      JsonNode message = stored.document();
      if (held >= MAX_REFERENCES) {
        send(parts, before, before);
        held = 0;
      }
      Map<@Nullable Visibility, byte[]> texts = new HashMap<>();
      Set<MessageSubscriber> candidates = index.candidates(stored);
      MessageContent shared =
          new SharedMessage(
              stored, Collections2.transform(candidates, MessageSubscriber::selection));
      for (MessageSubscriber subscriber : candidates) {
        if (wants(subscriber, shared)) {
          Selection selection = subscriber.selection();
          Visibility limit = selection.visibility();
          // Thousands of subscribers who see the same of a message share its text.
          byte[] json =
              texts.computeIfAbsent(
                  limit == null ? null : limit.narrowedTo(message),
                  unused -> Json.bytes(selection.visiblePart(message)));
          parts.computeIfAbsent(subscriber, unused -> new ArrayList<>()).add(json);
          held++;
        }
      }
    }
    reached = end;
    send(parts, before, position());
  }

  private void send(Map<MessageSubscriber, List<byte[]>> parts, String before, String after) {
    parts.keySet().retainAll(members);
    parts.forEach((subscriber, part) -> subscriber.deliver(before, part, after));
    parts.clear();
  }

  /** A filter may have to read an attachment. If that fails, only its subscriber does. */
  private boolean wants(MessageSubscriber subscriber, MessageContent message) {
    try {
      return StoredMessage.judge(subscriber.selection(), message).matches();
    } catch (RuntimeException e) {
      remove(subscriber);
      subscriber.fail(e);
      return false;
    }
  }

  private String position() {
    if (reached != null
        && !reached.equals(given)
        && (members.size() <= SMALL || nextPosition.passed())) {
      given = reached;
      nextPosition = Deadline.in(POSITION_INTERVAL);
    }
    return given;
  }
}

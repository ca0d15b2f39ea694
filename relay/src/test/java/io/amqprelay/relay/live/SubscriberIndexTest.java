package io.amqprelay.relay.live;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SubscriberIndexTest {
  private final SubscriberIndex index = new SubscriberIndex();
  private final Random random = new Random(12);

  @Test
  void findsEverySubscriberThatAPlainScanFinds() {
    var all = Stream.generate(() -> add(randomSelection())).limit(300).toList();

    for (int n = 0; n < 300; n++) {
      var message = message(name("a", "b", ""), name("a", "b", ""));
      message.putObject("properties").put("correlation_id", id()).put("message_id", id());
      assertThat(index.candidates(content(message)))
          .containsAll(
              all.stream().filter(it -> it.selection().judge(content(message)).matches()).toList());
    }
    all.forEach(index::remove);
    assertThat(index.candidates(content(message("a")))).isEmpty();
  }

  @Test
  void looksAtNoSubscriberOfAnotherFeedPrefixOrId() {
    add(Selection.ofFeed("user.2"));
    add(Selection.ALL.withPatterns(List.of("user.2.*"), "match"));
    add(Selection.ALL.withIds("order-2", null));
    var wanted = add(Selection.ALL.withPatterns(List.of("user.1.#"), "match"));

    assertThat(index.candidates(content(message("user.1")))).containsExactly(wanted);
  }

  private MessageSubscriber add(Selection selection) {
    var subscriber = new RecordingSubscriber(selection);
    index.add(subscriber);
    return subscriber;
  }

  private Selection randomSelection() {
    var feeds = Stream.generate(() -> name("a", "b", "")).limit(random.nextInt(3));
    var patterns = Stream.generate(() -> name("a", "b", "", "*", "#")).limit(random.nextInt(3));
    return Selection.ALL
        .withFeeds(feeds.toList(), "feed")
        .withPatterns(patterns.filter(it -> !it.isEmpty()).toList(), "match")
        .withIds(id(), id());
  }

  private String name(String... words) {
    return random
        .ints(1 + random.nextInt(3), 0, words.length)
        .mapToObj(i -> words[i])
        .collect(joining("."));
  }

  private String id() {
    return random.nextInt(4) > 0 ? null : "id" + random.nextInt(2);
  }

  private static ObjectNode message(String... feeds) {
    var message = Json.object().put("seq", 1);
    Stream.of(feeds).forEach(message.putArray("feed")::add);
    return message;
  }

  private static MessageContent content(ObjectNode message) {
    return new DocumentContent(message, () -> null);
  }

  /** Such a name, which an earlier release stored, once took a gigabyte of prefixes. */
  @Test
  @Timeout(10)
  void aNameOfManyDotsHasFewPrefixes() {
    var wanted = add(Selection.ALL);
    assertThat(index.candidates(content(message(".".repeat(1_000_000))))).containsExactly(wanted);
  }
}

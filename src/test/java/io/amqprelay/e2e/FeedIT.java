package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FeedIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static String exchange;

  @BeforeAll
  static void listen() {
    site.startRelay();
    exchange = site.listen("posts");
  }

  @Test
  void theViewGivesTheLastTenNewestFirst() {
    Numbered.publish(site, exchange, "user.alice", 0, 1000);
    Numbered.publish(site, exchange, "user.alice.replies", 0, 3);
    Numbered.publish(site, exchange, "user.alice", 1000, 2000);
    var all = site.awaitFeed("user.alice", 2000);

    assertThat(Numbered.in(site.couch().feed(site.messageDb(), "user.alice", 10)))
        .containsExactly(1999, 1998, 1997, 1996, 1995, 1994, 1993, 1992, 1991, 1990);
    assertThat(Numbered.in(all)).isEqualTo(Numbered.range(0, 2000));
    assertThat(Set.copyOf(texts(all, "/seq"))).hasSize(2000);
    assertThat(texts(all, "/_id")).isSorted();
  }

  @Test
  void namesThatDifferInCaseOrAccentAreDifferentFeeds() {
    // The last two look alike, and differ only in how the accent is encoded.
    var counts = Map.of("jose", 1, "José", 2, "jos\u00e9", 3, "jose\u0301", 4);

    counts.forEach((feed, count) -> Numbered.publish(site, exchange, feed, 0, count));

    counts.forEach((feed, count) -> Numbered.assertFeed(site, feed, count));
    var listed = new HashMap<String, Integer>();
    site.couch()
        .get(site.messageDb() + "/_design/feeds/_view/by_feed?group_level=1")
        .get("rows")
        .forEach(row -> listed.put(row.at("/key/0").asText(), row.get("value").intValue()));
    assertThat(listed).containsAllEntriesOf(counts);
  }

  @Test
  void aMessageWithAnIdIsStoredOnceHoweverOftenItArrives() {
    var id = site.listen("once");
    var message = Message.of("once", "hello").withId("m1");

    site.amqp().publish(id, 50, n -> message);
    site.awaitFeed("once", 1);
    site.amqp().publish(id, withHeader(message, "x-delivery-count"));

    await()
        .untilAsserted(
            () ->
                Cases.assertHasFields(
                    site.rpc().status(id), json("{stored: 1, repeated: 50, rejected: 0}")));
    assertThat(site.awaitFeed("once", 1)).hasSize(1);
  }

  @Test
  void differentMessagesThatShareAnIdAreAllStored() {
    var message = Message.of("reused", "hello").withId("m1");

    site.amqp().publish(exchange, message);
    site.amqp().publish(exchange, Message.of("reused", "another body").withId("m1"));
    site.amqp().publish(exchange, withHeader(message, "lang"));
    site.amqp().publish(exchange, Message.of("reused.elsewhere", "hello").withId("m1"));

    assertThat(texts(site.awaitFeed("reused", 3), "/body"))
        .containsExactly("hello", "another body", "hello");
    assertThat(site.awaitFeed("reused.elsewhere", 1)).hasSize(1);
  }

  @Test
  void equalMessagesWithNoIdAreAllStored() {
    site.amqp().publish(exchange, 5, n -> Message.of("equal", "hello"));

    assertThat(site.awaitFeed("equal", 5)).hasSize(5);
  }

  @Test
  void eachListenerStoresItsOwnCopy() {
    var first = site.listen("first");
    var second = site.name("second");
    site.rpc().add(spec(first).put("id", second));

    site.amqp().publish(first, Message.of("shared", "hello").withId("m1"));

    assertThat(texts(site.awaitFeed("shared", 2), "/listener"))
        .containsExactlyInAnyOrder(first, second);
  }

  private static Message withHeader(Message message, String name) {
    var properties = message.properties().builder().headers(Map.of(name, "1")).build();
    return new Message(message.routingKey(), properties, message.body());
  }
}

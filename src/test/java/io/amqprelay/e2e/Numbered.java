package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.stream.IntStream;

/** Messages whose bodies count up, so that a loss, a repeat or a swap shows in a feed. */
final class Numbered {
  private Numbered() {}

  /** Publishes the numbers from {@code from} up to, but not including, {@code to}. */
  static void publish(Site site, String exchange, String key, int from, int to) {
    site.amqp().publish(exchange, to - from, n -> Message.of(key, "{\"n\": " + (from + n) + "}"));
  }

  static List<Integer> in(List<JsonNode> documents) {
    return documents.stream().map(document -> document.at("/body/n").intValue()).toList();
  }

  static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  /** Waits for a feed to hold 0 to {@code count - 1}, each once and in order. */
  static void assertFeed(Site site, String feed, int count) {
    assertThat(in(site.awaitFeed(feed, count))).isEqualTo(range(0, count));
  }
}

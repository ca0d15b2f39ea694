package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.PlainCouchClient.escape;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A query of {@code /messages}, and what it should select, judged without the product's code. */
final class RandomSelection {
  static final List<String> WORDS = List.of("orders", "Orders", "eu", "é", "__proto__", "");

  private final List<String> parameters = new ArrayList<>();
  private final Random random;
  private final boolean oldestFirst;
  private Predicate<JsonNode> selected = document -> true;

  /** Its names and values are those of stored documents, so that it seldom selects nothing. */
  RandomSelection(Random random, List<JsonNode> stored) {
    this.random = random;
    chooseFeeds(stored);
    for (var id : List.of("correlation_id", "message_id")) {
      var value = any(stored).path("properties").path(id);
      if (random.nextInt(6) == 0 && value.isTextual()) {
        add(id, value.asText(), document -> document.path("properties").path(id).equals(value));
      }
    }
    if (random.nextInt(3) == 0) {
      var since = received(any(stored));
      add("since", since.toString(), document -> !received(document).isBefore(since));
    }
    if (random.nextInt(3) == 0) {
      var until = received(any(stored));
      add("until", until.toString(), document -> !received(document).isAfter(until));
    }
    int size = random.nextInt(10);
    switch (random.nextInt(5)) {
      case 0 -> add("filter", "size>" + size, it -> it.at("/body/size").asInt() > size);
      case 1 -> add("where", "body.size == " + size, it -> it.at("/body/size").asInt() == size);
      default -> {}
    }
    oldestFirst = random.nextBoolean();
    parameters.add("order=" + (oldestFirst ? "oldest" : "newest"));
  }

  private void chooseFeeds(List<JsonNode> stored) {
    Predicate<String> wanted = feed -> false;
    int names = List.of(0, 0, 1, 1, 2, 40).get(random.nextInt(6));
    for (int i = 0; i < names; i++) {
      var name = any(feeds(any(stored)));
      parameters.add("feed=" + escape(name));
      wanted = wanted.or(name::equals);
    }
    int patterns = List.of(0, 0, 1, 2).get(random.nextInt(4));
    for (int i = 0; i < patterns; i++) {
      var pattern =
          words(any(feeds(any(stored)))).stream()
              .map(word -> List.of(word, word, word, word, "*", "#").get(random.nextInt(6)))
              .toList();
      var words = String.join(".", pattern).isEmpty() ? List.of("#") : pattern;
      parameters.add("match=" + escape(String.join(".", words)));
      wanted = wanted.or(feed -> matches(words, words(feed)));
    }
    Predicate<String> takes = parameters.isEmpty() ? feed -> true : wanted;
    selected = document -> feeds(document).stream().anyMatch(takes);
  }

  private static List<String> words(String name) {
    return name.isEmpty() ? List.of() : List.of(name.split("\\.", -1));
  }

  private static boolean matches(List<String> pattern, List<String> name) {
    if (pattern.isEmpty()) {
      return name.isEmpty();
    }
    var first = pattern.get(0);
    var rest = pattern.subList(1, pattern.size());
    var shorter = name.stream().skip(1).toList();
    return first.equals("#")
        ? matches(rest, name) || (!name.isEmpty() && matches(pattern, shorter))
        : !name.isEmpty() && List.of("*", name.get(0)).contains(first) && matches(rest, shorter);
  }

  private void add(String name, String value, Predicate<JsonNode> condition) {
    parameters.add(name + "=" + escape(value));
    selected = selected.and(condition);
  }

  private <T> T any(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  private static Instant received(JsonNode document) {
    return Instant.parse(document.get("received").asText());
  }

  static List<String> feeds(JsonNode document) {
    var feed = document.get("feed");
    return (feed.isArray() ? feed.valueStream() : Stream.of(feed)).map(JsonNode::asText).toList();
  }

  String path() {
    return "/messages?" + String.join("&", parameters);
  }

  /** The ids that it selects, in its order. */
  List<String> scan(List<JsonNode> documents) {
    var order =
        Comparator.<JsonNode>comparingLong(it -> it.get("seq").asLong())
            .thenComparing(it -> it.get("_id").asText());
    return documents.stream()
        .filter(selected)
        .sorted(oldestFirst ? order : order.reversed())
        .map(it -> it.get("_id").asText())
        .toList();
  }
}

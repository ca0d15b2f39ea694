package io.amqprelay.e2e.reading;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A selection of {@link RandomDocuments}, and what it should select, judged without the product's
 * code.
 */
final class RandomQuestion {
  private final Random random;
  private Selection selection = Selection.ALL;
  private Predicate<JsonNode> covered = document -> true;
  private Predicate<JsonNode> condition;

  /** Its values are those of one stored document, so that it seldom selects nothing. */
  RandomQuestion(Random random, List<ObjectNode> stored) {
    this.random = random;
    JsonNode sample = stored.get(random.nextInt(stored.size()));
    String user = sample.at("/feed/0").asText();
    switch (random.nextInt(5)) {
      case 0 ->
          narrow(
              selection.withFeeds(List.of(user, "user.1"), "feed"),
              it -> List.of(user, "user.1").contains(it.at("/feed/0").asText()));
      case 1 ->
          narrow(
              selection.withPatterns(List.of("*.2"), "match"),
              it -> RandomSelection.feeds(it).stream().anyMatch(feed -> feed.endsWith(".2")));
      default -> {}
    }
    if (random.nextInt(3) == 0) {
      var since = Instant.parse(sample.get("received").asText());
      narrow(
          selection.withDates(new DateRange(since, Instant.MAX)),
          it -> it.get("seq").asLong() >= sample.get("seq").asLong());
    }
    int order = sample.at("/body/order").asInt();
    switch (random.nextInt(10)) {
      case 0 ->
          narrow(
              selection.withIds(sample.at("/properties/correlation_id").asText(), null),
              it ->
                  it.at("/properties/correlation_id")
                      .equals(sample.at("/properties/correlation_id")));
      case 1 -> {
        selection = selection.withFilter(Filter.parse("order=" + order, "filter"));
        condition = it -> it.at("/body/order").asInt() == order;
      }
      case 2 -> {
        selection = selection.withWhere(Where.parse("body.order > " + order, "where"));
        condition = it -> it.at("/body/order").asInt() > order;
      }
      case 3 -> {
        selection = selection.withWhere(Where.parse("body.order == " + order, "where"));
        condition = it -> it.at("/body/order").asInt() == order;
      }
      case 4 -> {
        String word = RandomDocuments.word(random);
        narrow(
            search(order + " " + word.toUpperCase(Locale.ROOT), null),
            it -> hasWords(it, String.valueOf(order)) && hasWords(it, word));
      }
      case 5 -> {
        String phrase = RandomDocuments.word(random) + " " + RandomDocuments.word(random);
        narrow(search('"' + phrase + '"', null), it -> hasWords(it, phrase));
      }
      case 6 -> {
        String email = sample.at("/body/email").asText("none");
        narrow(
            search(null, email.toUpperCase(Locale.ROOT)), it -> values(it).anyMatch(email::equals));
      }
      case 7 -> narrow(search(null, order + ".0"), it -> it.at("/body/order").asInt(-1) == order);
      case 8 ->
          narrow(
              selection.withDocumentIds(List.of(sample.get("_id").asText(), "m1"), "id"),
              it -> List.of(sample.get("_id").asText(), "m1").contains(it.get("_id").asText()));
      default -> {}
    }
  }

  private Selection search(String words, String value) {
    return selection.withSearch(Search.parse(words, "q", value, "value"));
  }

  private static Stream<String> values(JsonNode document) {
    return Stream.of("routing_key", "properties", "body")
        .map(document::get)
        .flatMap(RandomQuestion::leaves);
  }

  private static Stream<String> leaves(JsonNode value) {
    return value.isContainerNode()
        ? value.valueStream().flatMap(RandomQuestion::leaves)
        : Stream.of(value.asText());
  }

  private static boolean hasWords(JsonNode document, String words) {
    return values(document)
        .anyMatch(
            value ->
                (" " + value.replace('.', ' ').replace('-', ' ') + " ")
                    .contains(" " + words + " "));
  }

  private void checkCount(MessageStore store, List<ObjectNode> selected, long unjudged) {
    String by =
        Arrays.asList(null, "feed", "body.reason", "body.order", "headers.tenant")
            .get(random.nextInt(5));
    boolean hourly = random.nextBoolean();
    Map<List<Object>, Long> expected = new HashMap<>();
    for (JsonNode document : selected) {
      Object at =
          hourly
              ? Instant.parse(document.get("received").asText()).truncatedTo(ChronoUnit.HOURS)
              : "all";
      leaves(
              by == null
                  ? MissingNode.getInstance()
                  : document.at(
                      "/" + by.replace("headers", "properties.headers").replace('.', '/')))
          .forEach(value -> expected.merge(List.of(at, value), 1L, Long::sum));
    }
    var count =
        store.count(
            CountQuery.of(
                selection,
                by == null ? null : FieldPath.parse(by, "by"),
                TimeBuckets.parse(hourly ? "1h" : null, null, ""),
                100),
            read -> {});
    assertThat(List.of(count.count(), count.unjudged()))
        .as("%s", selection)
        .containsExactly((long) selected.size(), unjudged);
    count
        .groups()
        .forEach(
            group ->
                assertThat(group.count())
                    .isEqualTo(
                        expected.remove(
                            List.of(hourly ? group.at() : "all", group.value().asText("")))));
    assertThat(count.other())
        .isEqualTo(
            by == null && !hourly ? 0 : expected.values().stream().mapToLong(it -> it).sum());
  }

  private void narrow(Selection narrower, Predicate<JsonNode> holds) {
    selection = narrower;
    covered = covered.and(holds);
  }

  /** Returns whether it selects any message. */
  boolean check(MessageStore store, List<ObjectNode> stored) {
    boolean newestFirst = random.nextBoolean();
    var order =
        Comparator.<JsonNode>comparingLong(it -> it.get("seq").asLong())
            .thenComparing(it -> it.get("_id").asText());
    var selected =
        stored.stream()
            .filter(covered)
            .filter(it -> condition == null || (it.get("body").isObject() && condition.test(it)))
            .sorted(newestFirst ? order.reversed() : order)
            .toList();
    long unjudged =
        condition == null
            ? 0
            : stored.stream().filter(covered).filter(it -> it.get("body").isTextual()).count();
    int limit = List.of(3, 40, 400).get(random.nextInt(3));
    var pages =
        Lists.newArrayList(
            Iterables.limit(store.pages(new PageQuery(selection, limit, null, newestFirst)), 3));
    assertThat(pages.stream().flatMap(page -> page.messages().stream()).map(StoredMessage::id))
        .as("%s", selection)
        .isEqualTo(selected.stream().limit(3L * limit).map(it -> it.get("_id").asText()).toList());
    if (pages.get(pages.size() - 1).next() == null) {
      assertThat(pages.stream().mapToLong(MessagePage::unjudged).sum())
          .as("unjudged of %s", selection)
          .isEqualTo(unjudged);
    }
    checkCount(store, selected, unjudged);
    return !selected.isEmpty();
  }
}

package io.amqprelay.e2e.reading;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;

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
      default -> {}
    }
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
    return !selected.isEmpty();
  }
}

package io.amqprelay.store.open;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.DecimalNode;
import com.google.common.collect.Lists;
import io.amqprelay.client.concurrent.ManualClock;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SearchAndCountTest {
  @AutoClose final StoreInMemory relay = new StoreInMemory();

  private void store(int count, IntFunction<String> body) {
    relay.append(
        IntStream.range(0, count)
            .mapToObj(
                n ->
                    NewDocument.of(
                        Json.object()
                            .put("_id", "m" + n)
                            .put("feed", "f")
                            .put("seq", 1_000_000L * n)
                            .put("format", "json")
                            .set(
                                "body",
                                Json.read(body.apply(n).replace('\'', '"').getBytes(UTF_8))),
                        Map.of()))
            .map(it -> new NewMessage(it, 0, false))
            .toList());
    relay.run(3);
  }

  private MessageCount count(String by, String per, int limit) {
    return relay.store.count(
        CountQuery.of(
            Selection.ALL,
            by == null ? null : FieldPath.parse(by, "by"),
            TimeBuckets.parse(per, null, ""),
            limit),
        read -> {});
  }

  @Test
  void aRareWordOpensOnlyItsBlock() {
    store(10_000, n -> "{'order': 'o%d'}".formatted(n));
    var query =
        new PageQuery(
            Selection.ALL.withSearch(Search.parse("O4711", "q", null, "value")), 10, null, true);
    relay.restart();
    int before = relay.couch.requests.get();

    assertThat(relay.store.page(query).messages()).map(StoredMessage::id).containsExactly("m4711");
    assertThat(relay.couch.requests.get() - before)
        .as("ten summaries, three parts of one block, and the head")
        .isLessThan(22);
  }

  @Test
  void aPageEndsWhenItsTimeIsUpAndTheNextGoesOnFromThere() {
    store(3_500, n -> "{'n': %d}".formatted(n));
    var slow =
        new ManualClock(relay.clock.instant()) {
          @Override
          public long nanos() {
            advance(Duration.ofMillis(3));
            return super.nanos();
          }
        };
    var store = new MessageStores(relay.couch.client, slow).open("db", relay::settings);

    var pages =
        Lists.newArrayList(
            store.pages(
                new PageQuery(
                    Selection.ALL.withWhere(Where.parse("body.n % 1000 == 7", "where")),
                    10,
                    null,
                    true)));

    assertThat(pages.stream().flatMap(it -> it.messages().stream()))
        .map(StoredMessage::id)
        .containsExactly("m3007", "m2007", "m1007", "m7");
    assertThat(pages.subList(0, pages.size() - 1))
        .hasSizeGreaterThan(3)
        .map(MessagePage::searchedTo)
        .doesNotContainNull()
        .isSortedAccordingTo(Comparator.reverseOrder());
  }

  @Test
  void moreValuesThanFitInMemoryAreCountedExactly() {
    store(
        700,
        n ->
            IntStream.range(0, 100)
                .mapToObj(
                    i ->
                        i == 0
                            ? "'all'"
                            : i == 1 && n % 2 == 0 ? "'even'" : "'v%d.%d'".formatted(n, i))
                .collect(Collectors.joining(",", "{'tags': [", "]}")));

    var count = count("body.tags", null, 2);

    assertThat(count.groups())
        .map(it -> it.value().asText() + " " + it.count())
        .containsExactly("all 700", "even 350");
    assertThat(count.other()).isEqualTo(70_000 - 1_050);
    assertThat(count.count()).isEqualTo(700);
  }

  @Test
  void equalNumbersAreOneValueAndAMissingFieldIsNull() {
    var bodies =
        List.of("{'n': 5}", "{'n': 5.0}", "{'n': '5'}", "{}", "{'n': null}", "{'n': [5, 5]}");
    store(bodies.size(), bodies::get);
    assertThat(count("body.n", null, 9).groups())
        .map(it -> it.value() + " " + it.count())
        .containsExactly("5 3", "null 2", "\"5\" 1");
  }

  @Test
  void tooManySpansAreRefused() {
    store(10_001, n -> "{}");
    assertThatThrownBy(() -> count(null, "1s", 1)).hasMessageContaining("over 10,000 spans");
  }

  @Test
  void fieldsSayWhenTheyAreFromASample() {
    store(5_001, n -> "{'a.b': [{'c': %s}, {'c': 1}]}".formatted(n == 0 ? "'oldest'" : n % 2));
    var sample = relay.store.fields(Selection.ALL, 1);

    assertThat(sample.sampled()).isTrue();
    assertThat(sample.fields().get(0))
        .isEqualTo(
            new FieldList.Field(
                "body.a\\.b[any].c",
                List.of("number"),
                5_000,
                List.of(new FieldList.Value(DecimalNode.valueOf(BigDecimal.ONE), 5_000))));
    assertThat(relay.store.fields(Selection.ALL.withDocumentIds(List.of("m0"), "id"), 1))
        .matches(it -> !it.sampled())
        .extracting(it -> it.fields().get(0).types())
        .isEqualTo(List.of("number", "string"));
  }
}

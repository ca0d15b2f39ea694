package io.amqprelay.store.open;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.amqprelay.client.concurrent.ManualClock;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.visible.VisibleFields;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SearchAndCountTest {
  @AutoClose final StoreInMemory relay = new StoreInMemory();

  private void store(int count, IntFunction<String> body) {
    store(
        IntStream.range(0, count)
            .mapToObj(n -> message("m" + n, 1_000_000L * n, body.apply(n)))
            .toList());
  }

  private void store(List<ObjectNode> documents) {
    relay.append(
        documents.stream()
            .map(it -> new NewMessage(NewDocument.of(it, Map.of()), 0, false))
            .toList());
    relay.run(3);
  }

  private static ObjectNode message(String id, long seq, String body) {
    return Json.object()
        .put("_id", id)
        .put("feed", "f")
        .put("seq", seq)
        .put("format", "json")
        .set("body", Json.read(body.replace('\'', '"').getBytes(UTF_8)));
  }

  private static ObjectNode message(String id, long seq, byte[] body) {
    return message(id, seq, "0").put("format", "base64").put("body", body);
  }

  /** How many are selected, and how many unjudged. */
  private List<Long> count(Selection selection) {
    var count = relay.store.count(new CountQuery(selection, null, null, 1), read -> {});
    return List.of(count.count(), count.unjudged());
  }

  /** A store on whose clock each look at the time takes so long. */
  private MessageStore slowStore(Duration step) {
    var slow =
        new ManualClock(relay.clock.instant()) {
          @Override
          public long nanos() {
            advance(step);
            return super.nanos();
          }
        };
    return new MessageStores(relay.couch.client, slow).open("db", relay::settings);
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
    var store = slowStore(Duration.ofMillis(3));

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
    var sample = relay.store.fields(Selection.ALL, 1, read -> {});

    assertThat(sample.sampled()).isTrue();
    assertThat(sample.fields().get(0))
        .isEqualTo(
            new FieldList.Field(
                "body.a\\.b[any].c",
                List.of("number"),
                5_000,
                List.of(new FieldList.Value(DecimalNode.valueOf(BigDecimal.ONE), 5_000))));
    assertThat(
            relay.store.fields(Selection.ALL.withDocumentIds(List.of("m0"), "id"), 1, read -> {}))
        .matches(it -> !it.sampled())
        .extracting(it -> it.fields().get(0).types())
        .isEqualTo(List.of("number", "string"));
  }

  @Test
  void unjudgedTellsNothingOfOtherMessagesInTheBlock() {
    store(1_000, n -> "{'text': '%s'}".formatted(n == 7 ? "secret" : "t"));
    var one = Selection.ALL.withDocumentIds(List.of("m1"), "id");
    var token = one.withVisibility(new Visibility(VisibleFields.DEFAULT, Set.of("f")));
    for (String word : List.of("secret", "absent", "t")) {
      var where = Where.parse("body.text > 1 && body.text.zz == '%s'".formatted(word), "where");
      assertThat(count(token.withWhere(where))).as(word).containsExactly(0L, 1L);
      assertThat(count(one.withWhere(where)))
          .as(word)
          .containsExactly(0L, word.equals("t") ? 1L : 0L);
    }
  }

  @Test
  void aPackedBlockFindsTextInAnUnnamedCharsetOrCountsItAsUnjudged() {
    store(
        List.of(
            message(
                "latin",
                1,
                "{\"mail\":\"jane@example.test\",\"n\":\"Müller\"}".getBytes(ISO_8859_1)),
            message("image", 2, new byte[] {-119, 'P', 'N', 'G', 13, 10, 26, 10, 0})));
    store(1_000, n -> "{}");

    assertThat(
            count(
                Selection.ALL.withSearch(
                    Search.parse("müller", "q", "jane@example.test", "value"))))
        .containsExactly(1L, 0L);
    assertThat(count(Selection.ALL.withSearch(Search.parse("Иван", "q", null, "value"))))
        .containsExactly(0L, 1L);
    assertThat(count(Selection.ALL.withSearch(Search.parse("png", "q", null, "value"))))
        .containsExactly(0L, 0L);
    assertThat(count(Selection.ALL.withFilter(Filter.parse("n=x", "filter"))))
        .containsExactly(0L, 2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachPageGetsFurtherThoughBlocksOverlap(boolean newestFirst) {
    store(1_000, n -> "{'total': 1}");
    store(List.of(message("late", 500_000_001, "{'total': -1}")));
    var query =
        new PageQuery(
            Selection.ALL.withWhere(Where.parse("body.total < 0", "where")), 10, null, newestFirst);

    var pages =
        Lists.newArrayList(Iterables.limit(slowStore(Duration.ofMillis(20)).pages(query), 100));

    assertThat(pages).map(MessagePage::next).doesNotHaveDuplicates().last().isNull();
    assertThat(pages.stream().flatMap(it -> it.messages().stream()))
        .map(StoredMessage::id)
        .containsExactly("late");
  }

  @Test
  void longValuesAreCountedExactlyAndTheirGroupsAreBoundedBySize() {
    store(
        4_100,
        n ->
            "{'same': '%s', 'own': '%s%d'}"
                .formatted("x".repeat(490), "x".repeat(490), Math.max(n, 9)));
    assertThat(count("body.own", null, 1))
        .extracting(it -> it.groups().get(0).count(), MessageCount::other)
        .containsExactly(10L, 4_090L);
    assertThatThrownBy(() -> count("body.same", "1s", 1)).hasMessageContaining("characters");
  }

  @Test
  void fieldsThatLeaveOutPathsAreNoSample() {
    store(1_001, n -> "{'k%d': 1}".formatted(n));
    assertThat(relay.store.fields(Selection.ALL, 1, read -> {}))
        .extracting(FieldList::sampled, FieldList::truncated)
        .containsExactly(false, true);
  }

  @Test
  void oneLongListDoesNotEndTheSampleOfFields() {
    store(
        3,
        n ->
            n < 2
                ? "{'total': 1}"
                : IntStream.range(0, 110_000)
                    .mapToObj(String::valueOf)
                    .collect(Collectors.joining(",", "{'lines': [", "]}")));
    var list = relay.store.fields(Selection.ALL, 1, read -> {});
    assertThat(list.fields()).map(FieldList.Field::path).contains("body.total", "body.lines[any]");
    assertThat(list)
        .extracting(FieldList::sampled, FieldList::truncated)
        .containsExactly(false, true);
  }
}

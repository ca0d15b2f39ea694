package io.amqprelay.e2e.templates;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.open.MessageStores;
import io.amqprelay.store.view.FeedView;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The queries that the command line, the HTTP API and replay share, against a real CouchDB. */
class FeedQueryIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final Instant FIRST_DAY = Instant.parse("2026-12-01T23:59:59.999999Z");
  private static CouchClient couch;
  private static Database db;
  private static MessageStore feeds;

  @BeforeAll
  static void tenDaysOfTwoMessagesThatShareASeq() {
    couch =
        new CouchClient(
            Endpoint.parse(site.servers().couchUrl(), "test", "http", 5984, 6984),
            new TlsTrust(null));
    db = couch.database(site.messageDb());
    db.create();
    FeedView.ensure(db);
    feeds =
        new MessageStores(couch, RelayClock.SYSTEM).open(db.name(), () -> RelaySettings.DEFAULTS);
    store("days", 20, n -> json("{n: %d, even: %b}", n, n % 2 == 0));
  }

  @AfterAll
  static void close() {
    couch.close();
  }

  private static void store(String feed, int count, IntFunction<JsonNode> body) {
    store(feed, 0, count, body);
  }

  private static void store(String feed, int from, int to, IntFunction<JsonNode> body) {
    var batch = JsonNodes.MAPPER.createObjectNode();
    for (int n = from; n < to; n++) {
      var time = FIRST_DAY.plus(n / 2, ChronoUnit.DAYS);
      ObjectNode document = batch.withArrayProperty("docs").addObject();
      document.put("_id", "%s-%05d".formatted(feed, n)).put("feed", feed).put("format", "json");
      document.put("seq", time.toEpochMilli() * 1000 + 999);
      document.put("received", time.truncatedTo(ChronoUnit.MILLIS).toString());
      document.set("body", body.apply(n));
    }
    site.couch().post(site.messageDb() + "/_bulk_docs", batch);
  }

  /** Follows the cursors to the end, as text, and gives each page's numbers. */
  private static List<List<Integer>> pages(PageQuery query) {
    var pages = new ArrayList<List<Integer>>();
    while (true) {
      var page = feeds.page(query);
      pages.add(
          texts(documents(page.messages()), "/_id").stream().map(FeedQueryIT::number).toList());
      if (page.next() == null) {
        return pages;
      }
      query = query.withCursor(Cursor.parse(page.next().toString()));
    }
  }

  private static int number(String id) {
    return Integer.parseInt(id.substring(id.length() - 5));
  }

  private static DateRange dates(String since, String until) {
    return DateRange.since(since, "since").and(DateRange.until(until, "until"));
  }

  @Test
  void datesIncludeBothEndsInEitherDirection() {
    var dates = dates("2026-12-02", "2026-12-04T23:59:59.999Z");
    assertThat(pages(new PageQuery(Selection.ofFeed("days").withDates(dates), 3, null, true)))
        .containsExactly(List.of(7, 6, 5), List.of(4, 3, 2));
    assertThat(pages(new PageQuery(Selection.ofFeed("days").withDates(dates), 5, null, false)))
        .containsExactly(List.of(2, 3, 4, 5, 6), List.of(7));
  }

  @Test
  void aMessageThatIsDeletedBeforeItsAttachmentIsJudgedIsNotSelected() {
    var path = site.messageDb() + "/attached";
    var body = Base64.getEncoder().encodeToString("{\"n\": 1}".getBytes(UTF_8));
    site.couch()
        .put(path, json("{feed: 'attached', seq: 1, _attachments: {body: {data: '%s'}}}", body));
    var document = site.couch().get(path);
    var selections =
        List.of(
            Selection.ALL.withFilter(Filter.parse("n>0", "filter")),
            Selection.ALL.withWhere(Where.parse("body.n > 0", "where")));
    assertThat(selections)
        .allMatch(
            selection -> StoredMessage.judge(selection, new StoredMessage(document, db)).matches());

    site.couch().delete(path + "?rev=" + document.get("_rev").asText());

    assertThat(selections)
        .noneMatch(
            selection -> StoredMessage.judge(selection, new StoredMessage(document, db)).matches());
  }

  @Test
  void aWholeSelectionComesAPageAtATime() {
    var numbers = new ArrayList<List<String>>();
    feeds
        .pages(
            new PageQuery(
                Selection.ofFeed("days").withDates(dates(null, "2026-12-02")), 3, null, false))
        .forEach(page -> numbers.add(texts(documents(page.messages()), "/body/n")));

    assertThat(numbers).containsExactly(List.of("0", "1", "2"), List.of("3"));
  }

  @Test
  void datesGoThroughTheIndex() {
    var filter = Filter.parse("{\"data\":\"even=true\",\"date_end\":\"2026-12-03\"}", "filter");
    var page =
        feeds.page(
            new PageQuery(
                Selection.ofFeed("days").withFilter(filter).withDates(dates("2026-12-02", null)),
                10,
                null,
                true));
    assertThat(texts(documents(page.messages()), "/body/n")).containsExactly("4", "2");
    assertThat(page.searchedTo()).isNull();
    assertThat(page.next()).isNull();
  }

  @Test
  void aRangeWithNothingInItIsAnEmptyPage() {
    var newest = new PageQuery(Selection.ofFeed("days"), 15, null, true);
    var pastTheDates = within("2026-12-09", null).withCursor(feeds.page(newest).next());
    assertThat(pages(pastTheDates)).containsExactly(List.of());
    assertThat(pages(within("2026-12-05", "2026-12-02"))).containsExactly(List.of());
    assertThat(pages(within("+999999999-12-31", null))).containsExactly(List.of());
  }

  @Test
  void theCommandLineAppliesItsFilterAndDatesToOldMessagesAndToNewOnes() {
    IntFunction<JsonNode> body = n -> json("{n: %d, even: %b}", n, n % 2 == 0);
    store("followed", 0, 4, body);
    try (var feed =
        site.cli()
            .start(
                "feed",
                "followed",
                "--follow",
                "--json-output",
                "--filter=even=true",
                "--since=2026-12-02",
                "--until=2026-12-04")) {
      await().until(() -> !feed.out().isEmpty());
      store("followed", 7, 10, body);
      store("followed", 4, 7, body);

      await()
          .until(
              () -> feed.out().contains("followed-00004") && feed.out().contains("followed-00006"));
      assertThat(texts(feed.terminate().out().lines().map(JsonNodes::parse).toList(), "/body/n"))
          .containsExactlyInAnyOrder("2", "4", "6");
    }
  }

  @Test
  void aFilterFillsEachPage() {
    assertThat(
            pages(
                new PageQuery(
                    Selection.ofFeed("days").withFilter(Filter.parse("even=false&n>6", "filter")),
                    4,
                    null,
                    true)))
        .containsExactly(List.of(19, 17, 15, 13), List.of(11, 9, 7));
  }

  private static PageQuery within(String since, String until) {
    return new PageQuery(Selection.ofFeed("days").withDates(dates(since, until)), 15, null, true);
  }

  private static List<JsonNode> documents(List<StoredMessage> messages) {
    return messages.stream().map(StoredMessage::document).toList();
  }

  @Test
  void largeMessagesComeAFewAtATimeAndWhole() {
    var body =
        json("{pad: '%s', items: [%s{last: true}]}", "x".repeat(2 << 20), "{},".repeat(15_000));
    var tail = feeds.follow(Selection.ofFeed("large"), null);
    store("large", 3, n -> body);

    var query =
        new PageQuery(
            Selection.ofFeed("large").withFilter(Filter.parse("items[last].last", "filter")),
            10,
            null,
            false);
    assertThat(pages(query)).containsExactly(List.of(0, 1), List.of(2));
    var stored = feeds.page(query).messages().get(0).document();
    assertThat(stored.get("body").isPojo()).as("held as text").isTrue();
    assertThat(JsonNodes.parse(stored.toString()).get("body").equals(body)).isTrue();

    var followed = new ArrayList<>(tail.next(Duration.ofSeconds(5)));
    assertThat(followed).hasSize(2);
    followed.addAll(tail.next(Duration.ofSeconds(5)));
    assertThat(texts(documents(followed), "/_id"))
        .containsExactlyInAnyOrder("large-00000", "large-00001", "large-00002");
  }

  @Test
  void feedsAreListedWithTheirCountsInPages() {
    var names = List.of("", "Jose", "jose", "jose ", "jose\u0301", "josé");
    IntStream.range(0, names.size()).forEach(n -> store(names.get(n), n + 1, i -> json("{}")));

    var listed = new ArrayList<FeedList.Feed>();
    Cursor next = null;
    do {
      var listing = feeds.feeds("", next, 1);
      assertThat(listing.feeds()).hasSize(1);
      listed.addAll(listing.feeds());
      next = listing.next() == null ? null : Cursor.parse(listing.next().toString());
    } while (next != null);

    assertThat(listed).isEqualTo(feeds.feeds("", null, 100).feeds());
    assertThat(listed)
        .filteredOn(count -> names.contains(count.feed()))
        .containsExactlyElementsOf(
            IntStream.range(0, names.size())
                .mapToObj(n -> new FeedList.Feed(names.get(n), n + 1))
                .toList());
  }
}

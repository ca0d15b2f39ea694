package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.e2e.web.MessagesScreen.bodies;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.assertions.LocatorAssertions.IsInViewportOptions;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Searching, the histogram, the fields, conversations, bodies, and what is done with a selection.
 */
class MessagesPageIT {
  private static final String MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";

  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;
  private static String posts;

  @AutoClose private PageTab tab;
  private Page page;
  private MessagesScreen screen;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
    posts = site.listen("posts");
    chromium = new Chromium();
  }

  @BeforeEach
  void open() {
    page = chromium.newTab();
    tab = new PageTab(page, http.url("/"));
    screen = new MessagesScreen(tab, http);
    screen.signIn(Http.KEY);
  }

  @Test
  void twelveRowsFitALaptopAndTheFirstFitAPhoneAndTextIsNeverMarkup() {
    SampleMessages.publish(site, posts, MARKUP, 0, 20);
    site.amqp().publish(posts, MARKUP, MARKUP);
    site.awaitFeed(MARKUP, 21);
    // What a browser's own bars leave of 1366 by 768.
    page.setViewportSize(1366, 660);
    tab.link("Feeds").click();
    tab.link(MARKUP).click();
    assertThat(page.locator("canvas")).isVisible();
    assertThat(screen.rows().nth(11)).isInViewport(new IsInViewportOptions().setRatio(1));
    assertThat(tab.field("Where")).isHidden();
    page.setViewportSize(375, 667);
    assertThat(screen.rows().nth(1)).isInViewport();

    screen.rows().first().click();
    assertThat(page.locator("pre").first()).hasText(MARKUP);
    assertThat(page.locator("main script, main img")).hasCount(0);
    tab.button("More").click();
    tab.look("messages");
  }

  @Test
  void theBoxTakesWordsAndConditionsAndNamesMistakes() {
    var first = "{\"note\":\"card declined\",\"total\":250,\"items\":[{\"sku\":\"a&b (50%)\"}]}";
    var second = "{\"note\":\"declined card\",\"total\":100}";
    publish("box.failed", new BasicProperties.Builder().headers(Map.of("x-try", 2)), first);
    publish("box.paid", new BasicProperties.Builder(), second);
    site.awaitFeed("box.paid", 1);
    screen.show("");
    screen.search("feed=box.* declined total >= 100");
    assertThat(screen.rows()).hasText(new String[] {second, first});
    assertThat(screen.box()).isFocused();
    for (var text :
        List.of(
            "“Card declined”",
            "total>100&note=card*",
            "headers.x-try=2",
            "routing_key=box.f*",
            "items[any].sku=\"a&b (50%)\"")) {
      screen.search(text);
      assertThat(screen.rows()).hasText(new String[] {first});
    }
    screen.search("feed=box.* routing_key!=box.failed");
    assertThat(screen.rows()).hasText(new String[] {second});

    screen.search("paid OR failed");
    assertThat(page.locator(".notice .bad")).containsText("use Where");
    screen.search("failure.origin=billing");
    assertThat(page.locator(".notice .bad")).containsText("Use the screen Dead letters");
    screen.search("\"card");
    assertThat(page.locator(".notice .bad")).containsText("a quote that is not closed");
    screen.show("feed=box.paid&filter=body.total=100");
    assertThat(page.getByText("Warning:")).containsText("leave out \"body.\"");
    assertThat(page.getByText("No message matches")).isVisible();
    tab.button("Remove Filter body.total=100").click();
    assertThat(screen.rows()).hasText(new String[] {second});
  }

  @Test
  void aDragOnTheHistogramNarrowsTheTimeAndSoDoesTheRange() {
    StoredSamples.store(site, "timed", IntStream.of(0, 1, 40, 41, 42, 89));
    screen.show("feed=timed");
    assertThat(screen.total()).hasText("6 messages");
    var bars = page.locator(".u-over");
    bars.hover();
    var box = bars.boundingBox();
    page.mouse().move(box.x + box.width * 0.7, box.y + 20);
    page.mouse().down();
    page.mouse().move(box.x + box.width * 0.3, box.y + 20);
    page.mouse().up();
    assertThat(screen.rows()).hasText(bodies(42, 40));
    assertThat(screen.total()).hasText("3 messages");
    assertThat(page.locator(".chip").nth(1)).containsText("Since 2024-05-06 10:2");

    SampleMessages.publish(site, posts, "timed", 100, 101);
    tab.field("Time range").selectOption("Last hour");
    assertThat(screen.rows()).hasText(bodies(100, 100));
  }

  @Test
  void aFieldNarrowsSplitsTheHistogramAndBecomesAColumn() {
    site.amqp()
        .publish(
            posts,
            3,
            n ->
                Message.of(
                    "fields",
                    n == 0
                        ? "{\"pay way\":\" \\\"cash\\\" & 5%\",\"fee\":1.10}"
                        : "{\"pay way\":\"card\"}"));
    site.awaitFeed("fields", 3);
    screen.show("feed=fields");
    assertThat(page.getByText("Counted in 3 messages.")).isVisible();
    var way = screen.panelField("body.pay way");
    var values = new String[] {"card 2", "␣\"cash\" & 5% 1"};
    assertThat(way.locator("li")).hasText(values);
    way.getByText("Split").click();
    assertThat(page.locator(".legend .key")).hasText(values);
    screen.panelField("body.fee").getByText("Column").click();
    assertThat(page.locator(".messages .column")).hasText(new String[] {"–", "–", "1.10"});

    way.locator("li button").last().click();
    assertThat(screen.total()).hasText("1 message");
    page.reload();
    assertThat(page.locator(".messages .column")).hasText("1.10");
    assertThat(page.locator(".legend .key")).hasText(values[1]);
    tab.button("Remove the column body.fee").click();
    assertThat(page.locator(".column")).hasCount(0);
  }

  @Test
  void theFieldsSayWhenPathsAreLeftOut() {
    var body =
        IntStream.range(0, 1_100)
            .mapToObj(n -> "\"f" + n + "\":1")
            .collect(Collectors.joining(",", "{", "}"));
    site.amqp().publish(posts, "wide", body);
    site.awaitFeed("wide", 1);
    screen.show("feed=wide");
    assertThat(page.getByText("Counted in 1 message. Some paths or values are left out."))
        .isVisible();
    tab.field("Find a field").fill("F99");
    assertThat(page.locator(".field-list summary:visible").first()).hasText("body.f99 1");
  }

  @Test
  void aCorrelationIdOpensATimelineAndBackReturnsToTheSamePlace() {
    var steps =
        Stream.of(0, 250, 90_250)
            .map(ms -> StoredSamples.message("talk", ms, StoredSamples.START.plusMillis(ms)))
            .toList();
    steps.forEach(step -> step.withObjectProperty("properties").put("correlation_id", "order 1"));
    steps.get(2).putObject("failure").put("origin", "payments").put("reason", "rejected");
    StoredSamples.store(site, steps);
    StoredSamples.store(site, "talk", IntStream.range(10, 40));
    screen.show("feed=talk");
    assertThat(screen.rows()).hasCount(33);
    screen.rows().last().click();
    assertThat(tab.button("Hex")).isVisible();
    tab.link("order 1").scrollIntoViewIfNeeded();
    var scroll = page.evaluate("scrollY");
    assertThat(scroll).isNotEqualTo(0);

    tab.link("order 1").click();
    assertThat(page.locator(".timeline .step"))
        .hasText(new String[] {"start", "+250 ms", "+1.5 min, the longest"});
    assertThat(page.locator(".timeline > li").last()).containsText("Failed: rejected");
    assertThat(page.locator(".conversation")).hasText("3 steps in 1.5 min, with 1 failure");
    page.goBack();
    assertThat(tab.link("order 1")).isInViewport();
    assertThat(page.evaluate("scrollY")).isEqualTo(scroll);
  }

  @Test
  void aDownloadSaysFirstWhatTheConditionCouldNotJudge() throws IOException {
    SampleMessages.publish(site, posts, "saved", 0, 3);
    site.amqp().publish(posts, "saved", "{\"n\":\"three\"}");
    site.awaitFeed("saved", 4);
    screen.show("feed=saved&where=body.n>0");
    var unjudged = "The conditions could not judge 1 message, which is left out.";
    assertThat(page.getByText(unjudged)).isVisible();
    tab.button("Download…").click();
    assertThat(tab.dialog()).containsText(unjudged);
    var download = page.waitForDownload(() -> tab.button("Download 2 messages").click());
    assertThat(Files.readAllLines(download.path()))
        .map(line -> JsonNodes.MAPPER.readTree(line).at("/body/n").asInt())
        .containsExactly(1, 2);
    assertThat(tab.dialog()).containsText("Downloaded 2 messages.");
  }

  @Test
  void aRepublishSendsOnlyWhatWasConfirmedAndNeedsTheRight() {
    var queue = askToRepublish("again", 3, "");
    assertThat(tab.dialog()).containsText("3 messages will go to the queue " + queue);
    SampleMessages.publish(site, posts, "again", 3, 4);
    site.awaitFeed("again", 4);
    assertThat(site.amqp().depth(queue)).isZero();
    tab.button("Republish 3 messages").click();
    assertThat(tab.dialog()).containsText("Sent 3 messages.");
    assertThat(site.amqp().depth(queue)).isEqualTo(3);

    tab.button("Close").click();
    tab.button("Forget key").click();
    tab.signIn("only-read");
    assertThat(tab.button("Download…")).isVisible();
    assertThat(tab.button("Republish…")).hasCount(0);
  }

  @Test
  @Tag("slow")
  void aRepublishIsStoppedAndContinuedAndSendsEachMessageOnce() {
    var queue = askToRepublish("stopped", 20, "2");
    tab.button("Republish 20 messages").click();
    tab.button("Stop").click();
    assertThat(tab.button("Continue")).isVisible();
    assertThat(tab.dialog())
        .containsText("Stopped after " + site.amqp().depth(queue) + " of 20 messages.");
    tab.look("republish");
    tab.button("Continue").click();
    assertThat(tab.dialog()).containsText("Sent 20 messages.");
    assertThat(site.amqp().depth(queue)).isEqualTo(20);
  }

  /** Publishes a feed and asks for its dry run into a new queue, whose name it returns. */
  private String askToRepublish(String feed, int messages, String rate) {
    var queue = site.name(feed);
    site.amqp().onChannel(channel -> channel.queueDeclare(queue, true, false, false, null));
    SampleMessages.publish(site, posts, feed, 0, messages);
    site.awaitFeed(feed, messages);
    screen.show("feed=" + feed);
    tab.button("Republish…").click();
    tab.field("Name").fill(queue);
    tab.field("Messages a second").fill(rate);
    tab.press("Enter");
    return queue;
  }

  @Test
  void aBodyIsShownAsItWasSentAndSpacesInANameAreSeen() throws IOException {
    var json = "{\"b\": 1.10, \"2\": 9007199254740993, \"1\": 1e3}";
    var packed = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(packed)) {
      gzip.write("{\"fee\":2.50}".getBytes(UTF_8));
    }
    var feed = " exact  feed ";
    site.amqp()
        .publish(
            posts,
            new Message(
                feed,
                new BasicProperties.Builder().contentEncoding("gzip").build(),
                packed.toByteArray()));
    site.amqp().publish(posts, new Message(feed, new BasicProperties(), new byte[] {0, -1, 'A'}));
    site.amqp().publish(posts, feed, json);
    site.awaitFeed(feed, 3);
    screen.show("search=feed=%22%20exact%20%20feed%20%22");
    assertThat(screen.rows()).hasText(new String[] {json, "(binary) 00 ff 41", "{\"fee\":2.50}"});
    assertThat(page.locator(".messages .feed").first()).hasText("␣exact␣␣feed␣");

    screen.rows().all().forEach(Locator::click);
    assertThat(page.locator(".body h2"))
        .hasText(
            new String[] {
              "Body, " + json.length() + " bytes",
              "Body, 3 bytes",
              "Body, " + packed.size() + " bytes (12 bytes unpacked)"
            });
    var shown = page.locator(".body pre");
    assertThat(shown).hasText(new String[] {json, "00000000 00 ff 41 ..A", "{\"fee\":2.50}"});
    tab.button("Indented").first().click();
    assertThat(shown.first().textContent())
        .isEqualTo("{\n  \"b\": 1.10,\n  \"2\": 9007199254740993,\n  \"1\": 1e3\n}");
  }

  @Test
  void aLargeBodyHasASizeAPreviewAndADownloadAndDigitsAreExact() {
    var large = "lorem ipsum ".repeat(440_000);
    site.amqp().publish(posts, "large", "{\"price\": 0.10000000000000000001}");
    site.amqp().publish(posts, "large", large);
    screen.show("feed=large");
    assertThat(screen.rows())
        .hasText(new String[] {"(an attachment of 5 MiB)", "{\"price\": 0.10000000000000000001}"});

    screen.rows().first().click();
    assertThat(tab.page.getByText("Only the first 100,000 characters are shown")).isVisible();
    var download = tab.page.waitForDownload(() -> tab.button("Download").click());
    assertThat(download.path()).hasContent(large);
  }

  @Test
  void theFoldedFieldsChooseTheDatabaseAndTheOrder() {
    var db = site.name("archive");
    site.editConfig(config -> config.putArray("allowed-dbs").add(db));
    var spec = Site.spec(db);
    spec.putObject("command").put("db", db);
    site.rpc().add(spec);
    SampleMessages.publish(site, db, "archived", 0, 52);
    await()
        .until(() -> http.get("/feeds/archived/count?db=" + db).json().get("count").asInt() == 52);
    screen.show("feed=archived");
    assertThat(page.getByText("There is no feed archived")).isVisible();
    screen.folded("Database").selectOption(db);
    tab.field("Order").selectOption("Oldest first");
    tab.button("Search").click();
    assertThat(screen.rows()).hasText(bodies(0, 49));
    assertThat(page).hasURL(http.url("/#messages?feed=archived&db=" + db + "&order=oldest"));
    tab.button("Show newer").click();
    assertThat(screen.rows()).hasText(bodies(0, 51));

    tab.link("Feeds").click();
    assertThat(page.locator("h1")).hasText("Feeds");
    tab.field("Database").selectOption(db);
    tab.button("Search").click();
    assertThat(tab.row("archived")).containsText("52");
  }

  @Test
  void aDayIsLocalAndWholeAndSpacesAroundANameAreDropped() {
    screen.show("");
    screen.folded("Where").fill("true");
    tab.link("Clear").click();
    assertThat(tab.field("Where")).isEmpty();

    var until = "Until (" + Chromium.TIME_ZONE + ")";
    screen.folded("Feed").fill(" user.alice ");
    tab.field("Since (" + Chromium.TIME_ZONE + ")").fill("2020-03-02");
    tab.field(until).fill("2020-03-01");
    tab.press("Enter");
    assertThat(page.getByText("Until is before Since")).isVisible();
    screen.searchIn(until, "2020-03-02");
    assertThat(page)
        .hasURL(
            http.url(
                "/#messages?since=2020-03-01T15%3A00%3A00.000Z&until=2020-03-02T14%3A59%3A59.999Z&feed=user.alice"));
    assertThat(tab.field(until)).hasValue("2020-03-02 23:59:59");
    screen.searchIn(until, "2021-02-30");
    assertThat(page.locator(".notice .bad")).containsText("until");
  }

  private static void publish(String feed, BasicProperties.Builder properties, String body) {
    site.amqp().publish(posts, new Message(feed, properties.build(), body.getBytes(UTF_8)));
  }
}

package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.PrivateAuthority;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MessagesPageIT {
  private static final String MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";

  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;
  private static String posts;

  @AutoClose private PageTab tab;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
    posts = site.listen("posts");
    chromium = new Chromium();
  }

  @BeforeEach
  void open() {
    tab = new PageTab(chromium.newTab(), http.url("/"));
    tab.signIn("only-read");
    assertThat(tab.page.locator("h1")).hasText("Listeners");
  }

  @Test
  void aFeedIsTailedFilteredAndPagedAndItsTextIsNeverMarkup() {
    SampleMessages.publish(site, posts, MARKUP, 0, 30);
    site.awaitFeed(MARKUP, 30);
    tab.link("Feeds").click();
    assertThat(tab.row(MARKUP)).containsText("30");
    tab.look("feeds");
    tab.link(MARKUP).click();
    assertThat(messages()).hasCount(25);

    site.amqp().publish(posts, MARKUP, MARKUP);
    assertThat(messages().first()).hasText(MARKUP);
    site.amqp().publish(posts, MARKUP, "{\"id\":9007199254740993}");
    assertThat(messages().first()).hasText("{\"id\":9007199254740993}");
    messages().nth(1).click();
    assertThat(tab.page.locator("pre").first()).hasText(MARKUP);
    assertThat(tab.page.locator("main script, main img")).hasCount(0);
    tab.look("feed");

    tab.link("Older").click();
    assertThat(messages()).hasText(bodies(6, 0));
    assertThat(tab.link("Older")).isHidden();

    search("Filter", "n>27&n<100");
    assertThat(messages()).hasText(bodies(29, 28));
    search("Filter", "n=nothing");
    assertThat(tab.page.getByText("No message matches")).isVisible();
    search("Filter", "body.n=28");
    assertThat(tab.page.getByText("Warning:")).containsText("leave out \"body.\"");
    search("Filter", "n=28");
    assertThat(messages()).hasText(bodies(28, 28));
    assertThat(tab.page.getByText("Warning:")).hasCount(0);
    search("Filter", "n[");
    assertThat(tab.page.locator(".notice:not(:empty)")).containsText("position");
  }

  @Test
  void aFeedIsFoundByAPartOfItsNameAndATypoIsNamed() {
    site.amqp().publish(posts, 1_100, n -> Message.of("user.a" + n, "{}"));
    site.amqp().publish(posts, "user.Zoe", "{}");
    site.awaitFeed("user.Zoe", 1);
    show("feed=user.zoe");
    assertThat(tab.page.getByText("There is no feed user.zoe")).isVisible();

    tab.link("Search the feeds’ names.").click();
    search("Part of a name", "zoe");
    assertThat(tab.page.locator("tbody th")).hasText(new String[] {"user.Zoe"});
  }

  @Test
  void eachOptionOfFindIsInTheAddressAndBackReturnsToTheSamePlace() {
    var order = new BasicProperties.Builder().correlationId("order 1").build();
    site.amqp().publish(posts, new Message("shop.paid", order, "{\"n\":100}".getBytes(UTF_8)));
    SampleMessages.publish(site, posts, "shop.seen", 0, 20);
    site.amqp().publish(posts, new Message("mail", order, "{\"n\":101}".getBytes(UTF_8)));
    site.awaitFeed("mail", 1);
    show("");
    tab.field("Feed").fill("mail");
    search("Pattern", "shop.*");
    assertThat(messages()).hasCount(22);

    messages().last().click();
    tab.link("order 1").scrollIntoViewIfNeeded();
    var scroll = tab.page.evaluate("scrollY");
    assertThat(scroll).isNotEqualTo(0);
    tab.link("order 1").click();
    assertThat(messages()).hasText(bodies(101, 100));
    tab.page.goBack();
    assertThat(tab.link("order 1")).isInViewport();
    assertThat(tab.page.evaluate("scrollY")).isEqualTo(scroll);

    var now = LocalDateTime.now(ZoneId.of(Chromium.TIME_ZONE)).truncatedTo(ChronoUnit.MINUTES);
    var since = "Since (" + Chromium.TIME_ZONE + ")";
    tab.field(since).fill(now.minusHours(1).toString());
    search("Where", "body.n >= 100");
    tab.page.reload();
    assertThat(messages()).hasText(bodies(101, 100));
    search(since, now.plusHours(1).toString());
    assertThat(tab.page.getByText("No message matches")).isVisible();
  }

  @Test
  void theFormChoosesTheDatabaseAndTheOrder() {
    var db = site.name("archive");
    site.editConfig(config -> config.putArray("allowed-dbs").add(db));
    var spec = Site.spec(db);
    spec.putObject("command").put("db", db);
    site.rpc().add(spec);
    SampleMessages.publish(site, db, "archived", 0, 26);
    show("feed=archived");
    assertThat(tab.page.getByText("There is no feed archived")).isVisible();

    tab.field("Database").selectOption(db);
    tab.button("Search").click();
    assertThat(messages()).hasText(bodies(25, 1));
    tab.field("Order").selectOption("Oldest first");
    tab.button("Search").click();
    assertThat(messages().first()).hasText(bodies(0, 0));
    assertThat(tab.page).hasURL(http.url("/#messages?feed=archived&db=" + db + "&order=oldest"));
    tab.link("Newer").click();
    assertThat(messages()).hasText(bodies(25, 25));

    tab.link("Feeds").click();
    assertThat(tab.page.locator("h1")).hasText("Feeds");
    tab.field("Database").selectOption(db);
    tab.button("Search").click();
    assertThat(tab.row("archived")).containsText("26");
    SampleMessages.publish(site, db, "archived", 26, 27);
    await()
        .until(() -> http.get("/feeds/archived/count?db=" + db).json().get("count").asInt() > 26);
    tab.button("Search").click();
    assertThat(tab.row("archived")).containsText("27");
  }

  @Test
  void newMessagesDoNotPushAwayTheOneWithTheKeyboardsFocus() {
    SampleMessages.publish(site, posts, "focused", 0, 1);
    show("feed=focused");
    assertThat(messages()).hasCount(1);
    tab.button("Search").press("Tab");
    SampleMessages.publish(site, posts, "focused", 1, 30);
    assertThat(tab.button("Show new messages")).isVisible();
    assertThat(tab.page.locator("summary")).isFocused();
  }

  @Test
  void aDayIsLocalAndWholeAndSpacesAroundANameAreDropped() {
    show("");
    tab.field("Where").fill("true");
    tab.link("Clear").click();
    assertThat(tab.field("Where")).isEmpty();

    var until = "Until (" + Chromium.TIME_ZONE + ")";
    tab.field("Feed").fill(" user.alice ");
    tab.field("Since (" + Chromium.TIME_ZONE + ")").fill("2020-03-02");
    search(until, "2020-03-01");
    assertThat(tab.page.getByText("Until is before Since")).isVisible();
    search(until, "2020-03-02");
    assertThat(tab.page)
        .hasURL(
            http.url(
                "/#messages?feed=user.alice&since=2020-03-01T15%3A00%3A00.000Z&until=2020-03-02T14%3A59%3A59.999Z"));
    assertThat(tab.field(until)).hasValue("2020-03-02 23:59:59");
    search(until, "2021-02-30");
    assertThat(tab.page.locator("main > .notice:not(:empty)")).containsText("until");
  }

  @Test
  void aLargeBodyHasASizeAPreviewAndADownloadAndDigitsAreExact() {
    var large = "lorem ipsum ".repeat(440_000);
    site.amqp().publish(posts, "large", "{\"price\": 0.10000000000000000001}");
    site.amqp().publish(posts, "large", large);
    show("feed=large");
    assertThat(messages())
        .hasText(new String[] {"(an attachment of 5 MiB)", "{\"price\": 0.10000000000000000001}"});

    messages().first().click();
    assertThat(tab.page.getByText("Only the first 100,000 characters are shown")).isVisible();
    var download = tab.page.waitForDownload(() -> tab.button("Download").click());
    assertThat(download.path()).hasContent(large);
  }

  @Test
  void nothingMovesUnderAnOpenMessageAndABurstLeavesNoHole() {
    SampleMessages.publish(site, posts, "busy", 0, 1);
    show("feed=busy");
    messages().first().click();
    SampleMessages.publish(site, posts, "busy", 1, 60);
    site.awaitFeed("busy", 60);
    assertThat(tab.button("Show new messages")).isVisible();
    assertThat(messages()).hasText(bodies(0, 0));

    tab.button("Show new messages").click();
    assertThat(messages()).hasText(bodies(59, 35));
    tab.button("Pause").click();
    SampleMessages.publish(site, posts, "busy", 60, 70);
    site.awaitFeed("busy", 70);
    tab.link("Older").click();
    assertThat(messages()).hasText(bodies(34, 10));
  }

  @Test
  void aFailedFirstReadIsTriedAgain() {
    SampleMessages.publish(site, posts, "retried", 0, 1);
    tab.page.route(url -> url.contains("/messages"), route -> route.abort());
    show("feed=retried");
    assertThat(tab.page.getByText("The messages could not be read")).isVisible();
    tab.page.unrouteAll();
    assertThat(messages()).hasText(bodies(0, 0));
  }

  @Test
  @Tag("slow")
  void sevenTabsAllShowANewMessage() {
    List<PageTab> tabs = new ArrayList<>(List.of(tab));
    show("feed=tabs");
    while (tabs.size() < 7) {
      var other = new PageTab(tab.page.context().newPage(), http.url("/"));
      other.signIn("only-read");
      assertThat(other.page.locator("h1")).hasText("Listeners");
      other.page.navigate(http.url("/#messages?feed=tabs"));
      assertThat(other.page.getByText("No message matches")).isVisible();
      tabs.add(other);
    }
    SampleMessages.publish(site, posts, "tabs", 0, 1);
    tabs.forEach(each -> assertThat(each.page.locator("summary code")).hasText(bodies(0, 0)));
    tabs.subList(1, tabs.size()).forEach(PageTab::close);
  }

  @Test
  @Tag("slow")
  void aStreamBehindTlsThatIsSilentlyCutSaysSoAndMissesNothing() {
    try (var authority = new PrivateAuthority();
        var proxy = TcpProxy.tlsTo("127.0.0.1", http.port(), authority.issue("ip:127.0.0.1"));
        var far = new PageTab(chromium.newTab(), "https://127.0.0.1:" + proxy.port() + "/")) {
      far.signIn("only-read");
      far.link("Messages").click();
      var state = far.page.locator(".tail .state");
      assertThat(state).hasText("live");
      try (var unused = proxy.stall()) {
        site.amqp().publish(posts, "far", "sent meanwhile");
        assertThat(state).hasText("waiting");
      }
      assertThat(state).hasText("live");
      assertThat(far.page.locator("summary code").first()).hasText("sent meanwhile");
    }
  }

  private void show(String selection) {
    tab.page.navigate(http.url("/#messages?" + selection));
  }

  private void search(String label, String text) {
    tab.field(label).fill(text);
    tab.press("Enter");
  }

  private Locator messages() {
    return tab.field("Messages").locator("summary code");
  }

  /** Those of {@link SampleMessages#publish}, newest first. */
  private static String[] bodies(int newest, int oldest) {
    return IntStream.iterate(newest, n -> n >= oldest, n -> n - 1)
        .mapToObj(n -> "{\"n\":" + n + "}")
        .toArray(String[]::new);
  }
}

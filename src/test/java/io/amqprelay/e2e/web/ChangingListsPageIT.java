package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.e2e.web.MessagesScreen.bodies;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.PrivateAuthority;
import io.amqprelay.harness.proxy.TcpProxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Lists that grow while they are shown: by a long search, or by messages that are stored meanwhile.
 */
class ChangingListsPageIT {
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
    screen.signIn("only-read");
  }

  @Test
  void aLongSearchGoesOnByItselfSaysHowFarItGotAndIsStopped() {
    StoredSamples.store(site, "long", IntStream.range(0, 8));
    var answers = new AtomicInteger();
    // Each answer ends early, as when the relay's time is up, and the third never comes.
    page.route(
        url -> url.contains("/messages?") && url.contains("preview"),
        route -> {
          if (answers.incrementAndGet() != 3) {
            var url = route.request().url().replaceFirst("limit=\\d+", "limit=2");
            var answer = (ObjectNode) http.get(url.substring(url.indexOf("/messages?"))).json();
            if (answer.hasNonNull("next")) {
              answer.set("searched-to", answer.at("/messages/1/received"));
            }
            route.fulfill(new Route.FulfillOptions().setBody(answer.toString()));
          }
        });
    screen.show("feed=long");
    var progress = page.locator(".search-progress span");
    assertThat(progress)
        .hasText("Searching… Searched back to 6 May 2024, 10:04:00. 4 found so far.");
    tab.button("Stop").click();
    assertThat(progress)
        .containsText("The search is not finished. Searched back to 6 May 2024, 10:04:00.");
    assertThat(screen.rows()).hasText(bodies(7, 4));
    tab.button("Search on").click();
    assertThat(screen.rows()).hasText(bodies(7, 0));
    assertThat(progress).isHidden();
  }

  @Test
  void aTypoInAFeedIsNamedAndASearchOfFeedsSaysThatItRuns() {
    site.amqp().publish(posts, 1_100, n -> Message.of(n == 0 ? "a.zoe" : "user.a" + n, "{}"));
    site.amqp().publish(posts, "user.zOe", "{}");
    site.awaitFeed("user.zOe", 1);
    screen.show("feed=user.zoe");
    assertThat(page.getByText("There is no feed user.zoe")).isVisible();
    tab.link("Search the feeds’ names.").click();
    page.route(url -> url.contains("/feeds?") && url.contains("after="), neverAnswered -> {});
    tab.field("Part of a name").fill("zoe");
    tab.press("Enter");
    var progress = page.locator(".search-progress span");
    assertThat(progress).containsText("Searching… 1,000 names searched, up to user.a");
    assertThat(page.locator("tbody th")).hasText("a.zoe");
    tab.button("Stop").click();
    assertThat(progress).containsText("Not finished.");
    page.unrouteAll();
    tab.button("Search on").click();
    assertThat(page.locator("tbody th")).hasText(new String[] {"a.zoe", "user.zOe"});
    assertThat(progress).isHidden();
  }

  @Test
  void aLiveListTakesLateMessagesInTheirPlacesAndCountsThoseThatPassed() {
    StoredSamples.store(site, "live", IntStream.of(0, 3));
    screen.show("feed=live");
    assertThat(screen.rows()).hasCount(2);
    StoredSamples.store(site, "live", IntStream.of(1, 2, 4));
    assertThat(screen.rows()).hasText(bodies(4, 0));
    SampleMessages.publish(site, posts, "live", 5, 120);
    assertThat(screen.rows()).hasText(bodies(119, 70));
    assertThat(page.locator(".passed")).hasText("118 new since this search");

    SampleMessages.publish(site, posts, "live", 120, 121);
    assertThat(screen.rows()).hasText(bodies(120, 71));
    tab.button("Show older").click();
    assertThat(screen.rows()).hasText(bodies(120, 21));
  }

  @Test
  void aPausedListMarksWhatWasStoredBetweenItsRowsAndOlderSkipsNothing() {
    StoredSamples.store(
        site, "held", IntStream.rangeClosed(200, 260).filter(n -> n < 250 || n > 256));
    screen.show("feed=held");
    assertThat(screen.rows()).hasCount(50);
    tab.button("Pause").click();
    StoredSamples.store(
        site,
        "held",
        IntStream.concat(IntStream.rangeClosed(250, 256), IntStream.of(199, 261, 262)));
    var fifth = page.locator(".messages > li").nth(4);
    assertThat(fifth).hasText("Show 7 messages stored here since the list was read");
    assertThat(tab.button("Show 9 new messages")).isVisible();
    assertThat(screen.rows()).hasCount(50);

    fifth.click();
    tab.button("Show older").click();
    assertThat(screen.rows()).hasText(bodies(260, 199));
    tab.button("Show 2 new messages").click();
    assertThat(screen.rows()).hasText(bodies(262, 201));
  }

  @Test
  void aListThatBackReturnsToMarksWhatWasStoredMeanwhile() {
    StoredSamples.store(site, "left", IntStream.of(0, 2));
    screen.show("feed=left&order=oldest");
    assertThat(screen.rows()).hasCount(2);
    screen.anew(tab.link("Feeds")::click);
    StoredSamples.store(site, "left", IntStream.of(1, 3));
    page.goBack();
    assertThat(page.locator(".messages > li").nth(1)).containsText("1 message stored here");
    tab.button("Show 2 new messages").click();
    assertThat(screen.rows()).hasText(bodies(0, 3));
  }

  @Test
  void nothingMovesUnderTheKeyboardsFocusOrAnOpenMessage() {
    SampleMessages.publish(site, posts, "busy", 0, 1);
    screen.show("feed=busy");
    var row = page.locator(".messages summary");
    row.press("Shift");
    SampleMessages.publish(site, posts, "busy", 1, 3);
    assertThat(tab.button("Show 2 new messages")).isVisible();
    assertThat(row).isFocused();

    row.click();
    page.locator("h1").click();
    SampleMessages.publish(site, posts, "busy", 3, 60);
    assertThat(tab.button("Show 59 new messages")).isVisible();
    assertThat(screen.rows()).hasText(bodies(0, 0));
    tab.button("Show 59 new messages").click();
    assertThat(screen.rows()).hasText(bodies(59, 10));
  }

  @Test
  void aFailedFirstReadIsTriedAgain() {
    SampleMessages.publish(site, posts, "retried", 0, 1);
    tab.page.route(url -> url.contains("/messages"), route -> route.abort());
    screen.show("feed=retried");
    assertThat(tab.page.getByText("The relay does not answer.")).isVisible();
    tab.page.unrouteAll();
    assertThat(screen.rows()).hasText(bodies(0, 0));
  }

  @Test
  @Tag("slow")
  void sevenTabsAllShowANewMessage() {
    List<PageTab> tabs = new ArrayList<>(List.of(tab));
    screen.show("feed=tabs");
    while (tabs.size() < 7) {
      var other = new PageTab(tab.page.context().newPage(), http.url("/"));
      new MessagesScreen(other, http).signIn("only-read");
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
}

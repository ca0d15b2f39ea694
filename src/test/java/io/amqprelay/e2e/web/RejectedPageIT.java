package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RejectedPageIT {
  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;
  private static String posts;

  @AutoClose private PageTab tab;
  private Page page;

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
  }

  @Test
  void largeHeadersAndPackedBodiesAreShownNewestFirstAndByReason() throws IOException {
    var strict = site.name("large");
    var spec = Site.spec(strict);
    spec.putObject("command").put("where", "body.bad > 1");
    site.rpc().add(spec);
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write("{\"bad\": \"was packed\"}".getBytes(UTF_8));
    }
    var properties =
        Amqp.PERSISTENT
            .builder()
            .contentEncoding("gzip")
            .headers(Map.of("trace", "at Frame.run\n".repeat(500) + "last frame"));
    // The ids sort the other way round than the times.
    site.amqp()
        .publish(
            strict,
            new Amqp.Message("first", properties.messageId("z").build(), packed.toByteArray()));
    site.amqp().publish(strict, Amqp.Message.of("second", "{\"bad\": \"plain\"}").withId("a"));
    awaitRejected(2);
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(posts, Amqp.Message.of("third", "{\"bad\": true}").withId("m"));
    awaitRejected(3);
    SampleMessages.allowBadPosts(site);

    tab.signIn("only-read");
    tab.link("Rejected").click();

    assertThat(messages().locator("th")).containsText(new String[] {"third", "second", "first"});
    assertThat(tab.field("Reasons").locator("[data-label=Messages]"))
        .hasText(new String[] {"2", "1"});
    tab.field("Reasons").getByRole(AriaRole.LINK).first().click();
    assertThat(messages()).hasCount(2);
    messages().last().locator("summary").click();
    assertThat(messages().locator("pre"))
        .containsText(new String[] {"{\"bad\": \"was packed\"}", "last frame"});
    assertThat(http.get("/rejected?order=newest&after=junk").error())
        .startsWith("400 after: is no cursor");
    var next = http.get("/rejected?order=newest&limit=2").json().get("next").asText();
    var rest = http.get("/rejected?order=newest&after=" + next).json().get("rejected");
    assertThat(JsonNodes.texts(rest, "/routing_key")).containsExactly("first");
    JsonNodes.texts(http.get("/rejected").json().get("rejected"), "/_id")
        .forEach(id -> http.delete("/rejected/" + id).json());
  }

  @Test
  void aRowThatCannotBeShownSaysSoAndLeavesTheOthers() {
    var answer =
        JsonNodes.json(
            """
        {total: 2, next: null, groups: [], rejected: [
          {_id: 'a', routing_key: 'odd', listener: {toString: 1}, reason: 'one'},
          {_id: 'b', routing_key: 'plain', listener: 'posts', reason: 'two'}]}""");
    page.route(
        url -> url.contains("/rejected?"),
        route -> route.fulfill(new Route.FulfillOptions().setBody(answer.toString())));

    tab.signIn("only-read");
    tab.link("Rejected").click();

    assertThat(tab.row("odd")).containsText("This cannot be shown");
    assertThat(tab.row("plain")).containsText("posts");
  }

  @Test
  void aRejectedMessageShowsItsReasonAndIsRetried() {
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(posts, "user.mallory", "{\"bad\": true}");
    tab.signIn(Http.KEY);
    awaitRejected(1);
    tab.link("Rejected").click();
    assertThat(tab.row("user.mallory")).containsText(SampleMessages.REFUSAL);
    retryButton().click();
    assertThat(page.locator(".notice")).containsText(SampleMessages.REFUSAL);

    SampleMessages.allowBadPosts(site);
    retryButton().click();
    assertThat(page.getByText("Nothing was rejected")).isVisible();
    assertThat(site.awaitFeed("user.mallory", 1)).hasSize(1);
  }

  @Test
  void aRejectedMessageShowsItsBodyAndIsDroppedByTheFilterOrDiscarded() {
    var strict = site.name("strict");
    var spec = Site.spec(strict);
    spec.putObject("command").put("where", "body.bad > 1");
    site.rpc().add(spec);
    for (var key : List.of("user.eve", "user.oscar", "user.trudy")) {
      site.amqp().publish(strict, key, "{\"bad\": \"<b>" + key + "</b>\"}");
    }
    awaitRejected(3);
    spec.putObject("command").put("filter", "kind=post");
    site.rpc().add(spec);
    tab.signIn(Http.KEY);
    tab.link("Rejected").click();
    assertThat(page.getByText("3 in all")).isVisible();
    tab.row("user.eve").locator("summary").click();
    assertThat(tab.row("user.eve").locator("pre").last()).containsText("delivery_mode");
    assertThat(tab.row("user.eve").locator("pre").first())
        .hasText("{\"bad\": \"<b>user.eve</b>\"}");
    tab.look("rejected");

    tab.row("user.eve").locator("button:text-is('Retry')").click();
    assertThat(page.locator(".notice")).containsText("not stored: the listener's filter drops it");
    tab.row("user.oscar").locator("button:text-is('Discard')").click();
    page.locator("dialog button:text-is('Discard')").click();
    assertThat(page.getByText("1 in all")).isVisible();
    assertThat(page.locator("h1")).isFocused();
    tab.button("Retry all").click();
    assertThat(tab.dialog()).containsText("filter now drops is deleted");
    page.locator("dialog button:text-is('Retry all')").click();
    assertThat(page.locator("main > .notice"))
        .hasText("0 stored, 1 dropped by the filter, 0 refused again.");
    assertThat(page.getByText("Nothing was rejected")).isVisible();
    site.cli().run("remove", strict).ok();
  }

  @Test
  void aReadKeyIsOfferedNoRetryAndRefreshShowsWhatIsNew() {
    tab.signIn("only-read");
    tab.link("Rejected").click();
    assertThat(page.getByText("Nothing was rejected")).isVisible();
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(site.listen("late"), "user.late", "{\"bad\": true}");
    awaitRejected(1);

    tab.button("Refresh").click();
    assertThat(tab.row("user.late")).isVisible();
    assertThat(page.locator("main").getByRole(AriaRole.BUTTON)).hasText("Refresh");
    SampleMessages.allowBadPosts(site);
    http.post("/rejected/retry", "").json();
  }

  @Test
  void theNextPageComesWhenTheLastShownMessageIsRetried() {
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(site.listen("paged"), 2, n -> Amqp.Message.of("paged", "{\"bad\": true}"));
    awaitRejected(2);
    SampleMessages.allowBadPosts(site);
    page.route(
        url -> url.contains("/rejected?"),
        route ->
            route.resume(new Route.ResumeOptions().setUrl(route.request().url() + "&limit=1")));
    tab.signIn(Http.KEY);
    tab.link("Rejected").click();

    retryButton().click();
    assertThat(page.getByText("1 in all")).isVisible();
    assertThat(tab.button("Show more")).isHidden();
    retryButton().click();
    assertThat(page.getByText("Nothing was rejected")).isVisible();
    assertThat(site.awaitFeed("paged", 2)).hasSize(2);
  }

  @Test
  void aFailedRefreshKeepsTheRowsAndAMessageThatIsGoneLeavesThem() {
    SampleMessages.forbidBadPosts(site);
    site.amqp()
        .publish(site.listen("gone"), 2, n -> Amqp.Message.of("gone." + n, "{\"bad\": true}"));
    awaitRejected(2);
    SampleMessages.allowBadPosts(site);
    tab.signIn(Http.KEY);
    tab.link("Rejected").click();
    assertThat(page.getByText("2 in all")).isVisible();
    page.route(url -> url.contains("/rejected?"), Route::abort);
    tab.button("Refresh").click();
    assertThat(tab.button("Try again")).isVisible();

    retryButton().first().press("Enter");
    assertThat(messages()).hasCount(1);
    page.unrouteAll();
    http.post("/rejected/retry", "").json();
    tab.press("Tab", "Tab");
    assertThat(retryButton()).isFocused();
    tab.press("Enter");
    assertThat(page.locator(".notice")).containsText("had been retried or discarded already");
    assertThat(page.getByText("Nothing was rejected")).isVisible();
  }

  private Locator retryButton() {
    return page.locator("button:text-is('Retry')");
  }

  private Locator messages() {
    return page.locator("section[aria-label=Messages] tbody tr");
  }

  private static void awaitRejected(int count) {
    await().until(() -> http.get("/rejected").json().get("total").asInt() == count);
  }
}

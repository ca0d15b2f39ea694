package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PageIT {
  private static final String MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";

  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;
  private static String posts;

  @AutoClose private Page page;
  private final List<String> misdeeds = new ArrayList<>();

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
    posts = site.listen("posts");
    chromium = new Chromium();
  }

  @BeforeEach
  void open() {
    page = chromium.newTab();
    page.onPageError(misdeeds::add);
    page.onDialog(dialog -> misdeeds.add("a script ran: " + dialog.message()));
    page.onConsoleMessage(
        message -> {
          if (message.text().contains("Content Security Policy")) {
            misdeeds.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (!request.url().startsWith(http.url("/")) || request.url().contains(Http.KEY)) {
            misdeeds.add("asked for " + request.url());
          }
        });
    var policy = page.navigate(http.url("/")).headerValue("Content-Security-Policy");
    assertThat(policy).startsWith("default-src 'none'").doesNotContain("unsafe");
  }

  @AfterEach
  void nothingWentWrongUnseen() {
    assertThat(misdeeds).isEmpty();
  }

  @Test
  void aKeyOpensThePageAndAllowsOnlyWhatItsRightsDo() {
    signIn("a-wrong-key");
    assertThat(page.getByText("the API key is not known")).isVisible();

    signIn("only-read");
    button("Remove " + posts).click();
    button("Remove").click();
    assertThat(page.getByRole(AriaRole.DIALOG)).containsText("lacks the right admin");
    page.keyboard().press("Escape");

    page.route(url -> url.contains("/status?"), route -> route.abort());
    assertThat(page.getByRole(AriaRole.ALERT)).containsText("The relay does not answer");

    button("Forget key").click();
    page.reload();
    assertThat(page.getByLabel("API key")).isFocused();
  }

  @Test
  void aListenerIsAddedWatchedAndRemovedByKeyboard() {
    var id = site.name("typed");
    signIn(Http.KEY);
    assertThat(page.locator("h1")).hasText("Listeners");
    press("Tab", "Enter");
    page.keyboard().type(id);
    press("Tab");
    page.keyboard().type(id);
    press("Tab", "Tab");
    page.keyboard().type("user.*, order.#");
    press("Tab", "Tab");
    page.keyboard().type("n>");
    press("Enter");
    assertThat(page.getByRole(AriaRole.DIALOG)).containsText("position");
    look("add");
    press("1", "Enter");

    var row = row(id);
    assertThat(row).containsText("running");
    button("Remove " + id).focus();
    SampleMessages.publish(site, id, "order.new", 0, 42);
    assertThat(row.locator("[data-label=Stored]")).hasText("40");
    assertThat(row.locator("[data-label=Filtered]")).hasText("2");
    assertThat(row.locator("polyline")).hasAttribute("points", Pattern.compile(",5\\.0"));
    look("listeners");

    assertThat(button("Remove " + id)).isFocused();
    press("Enter", "Tab", "Enter");
    assertThat(row).hasCount(0);
    assertThat(texts(site.rpc().list(), "/id")).doesNotContain(id);
  }

  @Test
  void aFeedIsTailedFilteredAndPagedAndItsTextIsNeverMarkup() {
    SampleMessages.publish(site, posts, MARKUP, 0, 30);
    site.awaitFeed(MARKUP, 30);
    signIn("only-read");
    link("Feeds").click();
    assertThat(row(MARKUP)).containsText("30");
    look("feeds");
    link(MARKUP).click();
    var messages = page.getByLabel("Messages").locator("summary code");
    assertThat(messages).hasCount(25);

    site.amqp().publish(posts, MARKUP, MARKUP);
    assertThat(messages.first()).hasText(MARKUP);
    site.amqp().publish(posts, MARKUP, "{\"id\": 9007199254740993}");
    assertThat(messages.first()).hasText("{\"id\":9007199254740993}");
    messages.nth(1).click();
    assertThat(page.locator("pre")).containsText("\"body\": \"" + MARKUP);
    assertThat(page.locator("main script, main img")).hasCount(0);
    look("feed");

    button("Show older").click();
    assertThat(messages).hasCount(32);
    assertThat(messages.last()).hasText("{\"n\":0}");
    assertThat(button("Show older")).isHidden();

    filter("n>27&n<100");
    assertThat(messages).hasText(new String[] {"{\"n\":29}", "{\"n\":28}"});
    filter("n=nothing");
    assertThat(page.getByText("No message matches")).isVisible();
    filter("n[");
    assertThat(page.locator(".notice")).containsText("position");
  }

  @Test
  @Tag("slow")
  void aBusyTailKeepsItsNewestAndPagesBackWithNoGap() {
    signIn("only-read");
    link("Feeds").click();
    page.getByLabel("Feed name").fill("busy");
    press("Enter");
    assertThat(page.getByText("No messages yet")).isVisible();

    SampleMessages.publish(site, posts, "busy", 0, 230);
    var messages = page.getByLabel("Messages").locator("summary code");
    assertThat(messages.first()).hasText("{\"n\":229}");
    assertThat(messages.last()).hasText("{\"n\":30}");
    assertThat(messages).hasCount(200);

    while (button("Show older").isVisible()) {
      button("Show older").dispatchEvent("click");
      assertThat(page.locator("[aria-disabled]")).hasCount(0);
    }
    assertThat(messages).hasCount(230);
  }

  @Test
  void aRejectedMessageShowsItsReasonAndIsRetried() {
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(posts, "user.mallory", "{\"bad\": true}");
    signIn(Http.KEY);
    assertThat(row(posts).locator("[data-label=Rejected]")).hasText("1");
    link("Rejected").click();
    assertThat(row("user.mallory")).containsText(SampleMessages.REFUSAL);
    retryButton().click();
    assertThat(page.locator(".notice")).containsText(SampleMessages.REFUSAL);
    look("rejected");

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
    await().until(() -> http.get("/rejected").json().get("total").asInt() == 3);
    spec.putObject("command").put("filter", "kind=post");
    site.rpc().add(spec);
    signIn(Http.KEY);
    link("Rejected").click();
    assertThat(page.getByText("3 in all")).isVisible();
    row("user.eve").locator("summary").click();
    assertThat(row("user.eve").locator("pre")).hasText("{\"bad\": \"<b>user.eve</b>\"}");
    look("rejected-body");

    row("user.eve").locator("button:text-is('Retry')").click();
    assertThat(page.locator(".notice")).containsText("not stored: the listener's filter drops it");
    row("user.oscar").locator("button:text-is('Discard')").click();
    page.locator("dialog button:text-is('Discard')").click();
    assertThat(page.getByText("1 in all")).isVisible();
    button("Retry all").click();
    assertThat(page.locator(".notice"))
        .hasText("0 stored, 1 dropped by the filter, 0 refused again.");
    assertThat(page.getByText("Nothing was rejected")).isVisible();
    site.cli().run("remove", strict).ok();
  }

  private Locator retryButton() {
    return page.locator("button:text-is('Retry')");
  }

  @Test
  void subscriptionsShowTheirLastFailureAndGatewaysTheirState() {
    signIn("only-read");
    link("Subscriptions").click();
    assertThat(page.getByText("No subscriptions")).isVisible();

    // The relay is its own subscriber, and has no such route.
    var subscription =
        JsonNodes.MAPPER
            .createObjectNode()
            .put("server-id", MARKUP)
            .put("callback", http.url("/hook"));
    site.editConfig(
        config -> {
          config.putArray("callback-hosts").add("127.0.0.1:" + http.port());
          config.putObject("gateways").putObject("pigeon");
        });
    await()
        .until(() -> http.post("/subscribe/order.paid", subscription.toString()).status() == 201);
    http.post("/subscribe/order.large", subscription.put("filter", "total>100").toString()).json();
    http.post("/publish/order.paid", "{}").json();

    assertThat(row("order.paid")).containsText("the callback answered 404");
    assertThat(row("order.paid")).containsText(MARKUP);
    assertThat(row("total>100")).containsText("None");
    look("subscriptions");

    link("Gateways").click();
    assertThat(row("1 published")).containsText("running");
    assertThat(row("1 published").locator("[data-label=Clients]")).hasText("0");
    assertThat(row("there is no such gateway").locator("[data-label=State]")).hasText("failed");
    look("gateways");
    http.delete("/unsubscribe/all/" + URLEncoder.encode(MARKUP, UTF_8).replace("+", "%20")).json();
  }

  /**
   * Takes screenshots of the page narrow and dark, then wide and light; neither may scroll
   * sideways.
   */
  private void look(String name) {
    Chromium.screenshot(page, name, 375, ColorScheme.DARK);
    var dark = measure();
    Chromium.screenshot(page, name, 1200, ColorScheme.LIGHT);
    assertThat(measure()).isNotEqualTo(dark);
  }

  private Object measure() {
    assertThat(page.evaluate("document.documentElement.scrollWidth - innerWidth")).isEqualTo(0);
    return page.evaluate("getComputedStyle(document.body).backgroundColor");
  }

  private void signIn(String key) {
    page.getByLabel("API key").fill(key);
    press("Enter");
  }

  private void filter(String text) {
    page.getByLabel("Filter").fill(text);
    press("Enter");
  }

  private void press(String... keys) {
    List.of(keys).forEach(page.keyboard()::press);
  }

  private Locator row(String text) {
    return page.locator("tbody tr").filter(new Locator.FilterOptions().setHasText(text));
  }

  private Locator button(String name) {
    return named(AriaRole.BUTTON, name);
  }

  private Locator link(String name) {
    return named(AriaRole.LINK, name);
  }

  private Locator named(AriaRole role, String name) {
    return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
  }
}

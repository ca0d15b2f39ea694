package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PageIT {
  private static final String MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";
  private static final String LAST_SUCCESS = "[data-label='Last success']";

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
  void aKeyOpensThePageAndARelayThatHangsIsNotShownAsHealthy() {
    tab.signIn("a-wrong-key");
    assertThat(page.getByText("the API key is not known")).isVisible();
    tab.look("sign-in");

    tab.signIn("only-read");
    assertThat(tab.row(posts)).containsText("running");
    page.route(url -> url.contains("/status?"), neverAnswered -> {});
    assertThat(page.getByRole(AriaRole.ALERT))
        .containsText("The relay does not answer. What is shown is from");
    assertThat(page.locator("main")).hasClass("stale");

    tab.button("Forget key").click();
    page.reload();
    assertThat(page.getByLabel("API key")).isFocused();
  }

  @Test
  void aRelayThatHasNotReachedCouchDbDoesNotClaimThatThereIsNothing() {
    var cli = site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(Ports.free()));
    onAnotherRelay(
        cli,
        second -> {
          assertThat(second.page.locator(".empty h2")).hasText("Not known");
          second.link("Gateways").click();
          assertThat(second.page.locator("h1")).hasText("Gateways");
          assertThat(second.page.locator(".empty h2")).hasText("Not known");
        });
  }

  @Test
  void everyRelayIsShownWithTheSumsAndSoAreTheDatabases() {
    var shared = site.listen("shared");
    try (var unused = site.startRelay()) {
      site.rpc().awaitRelays(2);
      await().until(() -> site.amqp().consumers("amqp-relay." + shared) == 2);
      SampleMessages.publish(site, shared, "shared", 0, 40);
      tab.signIn("only-read");
      tab.link("Relays").click();
      assertThat(page.locator("[data-label=Role]")).hasText(new String[] {"leader", "follower"});
      assertThat(tab.row(shared).locator("[data-label=Stored]")).hasText("40");
      tab.look("relays");
      assertThat(http.get("/relays").json().get("relays")).hasSize(2);
    }
    tab.link("Databases").click();
    assertThat(tab.row(site.messageDb()).first()).containsText("changes behind");
    assertThat(tab.row(site.messageDb()).first().locator("[data-label=Expires]")).hasText("never");
  }

  @Test
  void aDatabaseWithRetentionShowsItsRuleAndItsPeriods() {
    var db = site.name("kept");
    site.editConfig(
        config -> {
          config.putArray("allowed-dbs").add(db);
          config.set("retention", JsonNodes.json("{'%s': {keep: '30d', period: '1d'}}", db));
        });
    tab.signIn("only-read");
    tab.link("Databases").click();
    assertThat(page.getByText(db + " keeps messages for 30d, in periods of 1d.")).isVisible();
    var period = tab.row("t000000z-1d").first();
    assertThat(period.locator("[data-label=Expires]")).hasText(Pattern.compile(", 09:00:00$"));
    assertThat(period.locator("[data-label=Index]")).hasText("counted with " + db);
    tab.look("databases");

    page.route(url -> url.contains("/databases?"), neverAnswered -> {});
    assertThat(page.locator(".notice")).hasText("The relay’s answer is late.");
    assertThat(page.locator(".card.stale")).containsText(db);
  }

  @Test
  void aBacklogIsNotKnownWhileTheBrokerIsAway() {
    var cli = site.cli().withEnv("AMQP_URL", site.servers().amqpUrl(Ports.free()));
    onAnotherRelay(
        cli,
        second -> {
          assertThat(second.row(posts).locator("[data-label=Backlog]")).hasText("–");
          second.link(posts).click();
          second.button("Remove").click();
          assertThat(second.dialog()).containsText("Its backlog is not known.");
        });
  }

  @Test
  void aRejectedMessageShowsItsReasonAndIsRetried() {
    SampleMessages.forbidBadPosts(site);
    site.amqp().publish(posts, "user.mallory", "{\"bad\": true}");
    tab.signIn(Http.KEY);
    assertThat(tab.row(posts).locator("[data-label=Rejected]")).hasText("1");
    tab.link("Rejected").click();
    assertThat(tab.row("user.mallory")).containsText(SampleMessages.REFUSAL);
    retryButton().click();
    assertThat(page.locator(".notice")).containsText(SampleMessages.REFUSAL);
    tab.look("rejected");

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
    tab.signIn(Http.KEY);
    tab.link("Rejected").click();
    assertThat(page.getByText("3 in all")).isVisible();
    tab.row("user.eve").locator("summary").click();
    assertThat(tab.row("user.eve").locator("pre").last()).containsText("delivery_mode");
    assertThat(tab.row("user.eve").locator("pre").first())
        .hasText("{\"bad\": \"<b>user.eve</b>\"}");
    tab.look("rejected-body");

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
    await().until(() -> http.get("/rejected").json().get("total").asInt() == 1);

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
    await().until(() -> http.get("/rejected").json().get("total").asInt() == 2);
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
    await().until(() -> http.get("/rejected").json().get("total").asInt() == 2);
    SampleMessages.allowBadPosts(site);
    tab.signIn(Http.KEY);
    tab.link("Rejected").click();
    assertThat(page.getByText("2 in all")).isVisible();
    page.route(url -> url.contains("/rejected?"), Route::abort);
    tab.button("Refresh").click();
    assertThat(tab.button("Try again")).isVisible();

    retryButton().first().press("Enter");
    assertThat(page.locator("tbody tr")).hasCount(1);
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

  @Test
  void subscriptionsShowTheirLastFailureAndGatewaysTheirState() {
    tab.signIn("only-read");
    tab.link("Subscriptions").click();
    assertThat(page.getByText("No subscriptions")).isVisible();

    var answer = new AtomicInteger(404);
    int port = Ports.free();
    int gatewayPort = Ports.free();
    try (var callback = new Callback(port, Map.of(), call -> answer.get())) {
      var subscription =
          JsonNodes.MAPPER
              .createObjectNode()
              .put("server-id", MARKUP)
              .put("callback", callback.url());
      site.editConfig(
          config -> {
            config.putArray("callback-hosts").add("127.0.0.1:" + port);
            config.putObject("gateways").putObject("pigeon");
            config.withObject("/gateways/simple-pubsub").put("listen", "127.0.0.1:" + gatewayPort);
          });
      await()
          .until(() -> http.post("/subscribe/order.paid", subscription.toString()).status() == 201);
      http.post("/subscribe/order.large", subscription.put("filter", "total>100").toString())
          .json();
      http.post("/publish/order.paid", "{}").json();

      assertThat(tab.row("order.paid")).containsText("the callback answered 404");
      assertThat(tab.row("order.paid")).containsText(MARKUP);
      assertThat(tab.row("total>100")).containsText("None");
      assertThat(tab.row("order.paid").locator(".state")).hasText("failing");
      assertThat(tab.row("order.paid").locator(LAST_SUCCESS)).hasText("None noted");
      assertThat(page.getByText(Pattern.compile("Waiting for a retry: [1-9]"))).isVisible();
      tab.look("subscriptions");
      answer.set(204);
      assertThat(tab.row("order.paid").locator(".state")).hasText("recovered");
      assertThat(tab.row("order.paid").locator(".bad")).hasCount(0);
      assertThat(tab.row("order.paid").locator(LAST_SUCCESS)).hasText(Pattern.compile(":\\d\\d$"));
    }

    tab.link("Gateways").click();
    assertThat(tab.row("1 published")).containsText("running");
    assertThat(tab.row("1 published").locator("[data-label=Clients]")).hasText("0");
    assertThat(tab.row("there is no such gateway").locator("[data-label=State]")).hasText("failed");
    assertThat(page.locator("tbody")).containsText("127.0.0.1:" + gatewayPort);
    tab.look("gateways");
    http.delete("/unsubscribe/all/" + URLEncoder.encode(MARKUP, UTF_8).replace("+", "%20")).json();
  }

  /** Signs in to a relay of its own, which need not become ready. */
  private static void onAnotherRelay(Cli cli, Consumer<PageTab> steps) {
    var other = new Http(Ports.free(), Http.KEY);
    try (var unused = other.launch(site, cli)) {
      await()
          .ignoreExceptions()
          .until(() -> other.unchecked(other.request("/healthz")).status() == 200);
      try (var second = new PageTab(chromium.newTab(), other.url("/"))) {
        second.signIn(Http.KEY);
        steps.accept(second);
      }
    }
  }
}

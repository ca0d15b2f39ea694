package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import java.net.URLEncoder;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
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
  @Tag("slow")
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
  @Tag("slow")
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
    assertThat(page.getByText("Older messages are hidden until they are deleted: 0 now"))
        .isVisible();
    assertThat(period.locator("[data-label='Hidden by keep']")).hasText("0");
    tab.look("databases");
  }

  @Test
  @Tag("slow")
  void anAnswerThatIsLateMarksWhatIsShownAsStale() {
    tab.signIn("only-read");
    tab.link("Databases").click();
    assertThat(tab.row(site.messageDb()).first()).isVisible();

    page.route(url -> url.contains("/databases?"), neverAnswered -> {});
    assertThat(page.locator(".notice")).hasText("The relay’s answer is late.");
    assertThat(page.locator(".card.stale")).containsText(site.messageDb());
  }

  @Test
  @Tag("slow")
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
  @Tag("slow")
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

  @Test
  void aScreenWithNothingToShowSaysSo() {
    tab.signIn("a-wrong-key");
    assertThat(page.getByText("the API key is not known")).isVisible();
    tab.signIn("only-read");

    tab.link("Dead letters").click();
    assertThat(page.getByText("No dead letters")).isVisible();
    page.navigate(http.url("/#dead-letters?id=unknown"));
    assertThat(page.getByText("There is no such dead letter")).isVisible();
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

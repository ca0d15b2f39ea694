package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeadLettersPageIT {
  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;
  private static String failures;

  @AutoClose private PageTab tab;
  private Page page;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
    failures = site.name("failures");
    var spec = Site.spec(failures);
    spec.putObject("command").put("dead-letters", true);
    site.rpc().add(spec);
    chromium = new Chromium();
  }

  @BeforeEach
  void open() {
    page = chromium.newTab();
    tab = new PageTab(page, http.url("/"));
  }

  @Test
  void aGroupIsRetriedOnceAndASecondFailureIsLinkedToTheFirst() {
    var queue = failIn("billing", 3);
    openGroups(Http.KEY);
    var group = tab.row(queue);
    assertThat(group).containsText("IllegalStateException: <b>order</b> # timed out");
    assertThat(group.locator("[data-label=Open]")).hasText("3");
    assertThat(group.getByRole(AriaRole.IMG)).hasAccessibleName("Last 24 hours: 3 dead letters");
    tab.look("dead-letter-groups");

    group.getByText("Retry").click();
    assertThat(tab.dialog()).containsText("3 dead letters will go to the queue " + queue);
    assertThat(site.amqp().depth(queue)).isZero();
    tab.button("Retry 3 dead letters").click();
    assertThat(tab.dialog()).containsText("Sent 3 dead letters.");
    tab.button("Close").click();

    assertThat(group.locator("[data-label=Retried]")).hasText("3");
    assertThat(group.getByRole(AriaRole.BUTTON)).hasCount(0);
    assertThat(site.amqp().depth(queue)).isEqualTo(3);

    var copy = take(queue);
    site.amqp().publish(failures, failed(queue, 0, copy.getProps().getHeaders()));
    awaitOpen(queue, 1);
    group.getByRole(AriaRole.LINK).click();
    tab.link("Open 1").click();
    assertThat(page.locator("[data-label=Attempt]")).hasText("2");
    page.locator("tbody a").click();
    assertThat(tab.field("Failure").locator("pre")).containsText("at shop.Billing.charge");
    assertThat(tab.field("Attempts").locator(".state")).hasText(new String[] {"retried", "open"});
    tab.look("dead-letter");
    tab.link("Attempt 1").click();
    assertThat(tab.link("Attempt 2")).isVisible();
    tab.button("Reopen").click();
    tab.dialog().getByText("Reopen", new Locator.GetByTextOptions().setExact(true)).click();
    assertThat(page.getByText("a later attempt stands for them")).isVisible();
    assertThat(tab.field("Attempts").locator(".state")).hasText(new String[] {"retried", "open"});

    tab.link("History").click();
    assertThat(tab.row("from " + queue).locator("[data-label=Action]")).hasText("retry");
    assertThat(tab.row("from " + queue).locator("[data-label=Count]")).hasText("3");
    tab.look("history");
  }

  @Test
  void aRetryIsStoppedAndGoesOnWithoutRepeats() {
    var queue = failIn("stopped", 6);
    List<Route> held = new ArrayList<>();
    page.route(url -> url.contains("seconds="), held::add);
    openGroups(Http.KEY);
    tab.row(queue).getByText("Retry").click();
    tab.button("Retry 6 dead letters").click();
    page.waitForCondition(() -> !held.isEmpty());

    tab.button("Stop").click();
    var slowed = held.get(0).request().url().replaceFirst("seconds=\\d+", "seconds=1&rate=2");
    held.get(0).resume(new Route.ResumeOptions().setUrl(slowed));

    assertThat(tab.dialog()).containsText(Pattern.compile("Stopped after [1-5] of 6"));
    page.unrouteAll();
    tab.button("Continue").click();
    assertThat(tab.dialog()).containsText("Sent 6 dead letters.");
    assertThat(site.amqp().depth(queue)).isEqualTo(6);

    tab.button("Close").click();
    tab.link("History").click();
    assertThat(tab.row("from " + queue).locator("[data-label=Count]")).hasText("6");
  }

  @Test
  void oneOfUnknownOriginIsSentToANamedQueue() {
    var queue = site.name("named");
    site.amqp().onChannel(channel -> channel.queueDeclare(queue, true, false, false, Map.of()));
    site.amqp().publish(failures, "error", "no headers");
    awaitOpen("unknown", 1);
    openGroups(Http.KEY);

    tab.row("an unknown origin").getByText("Retry").click();
    tab.field("To queue").fill(queue);
    tab.button("Check").click();
    tab.button("Retry 1 dead letter").click();

    assertThat(tab.dialog()).containsText("Sent 1 dead letter.");
    assertThat(new String(take(queue).getBody(), UTF_8)).isEqualTo("no headers");
  }

  @Test
  void anEditSendsTheTypedTextAndLeavesTheStoredMessage() {
    var queue = failIn("edited", 1);
    openGroups(Http.KEY);
    tab.row(queue).getByRole(AriaRole.LINK).click();
    page.locator("tbody [href*='id=']").click();
    tab.button("Edit and retry").click();
    assertThat(tab.field("Body")).hasValue("{\"total\": 1.10, \"n\": 0}");
    assertThat(tab.field("Headers")).hasValue("{\n  \"tenant\": \"acme\"\n}");

    tab.field("Body").fill("{\"total\": ");
    tab.button("Review").click();
    assertThat(tab.dialog()).containsText("the new body is not");
    tab.field("Body").fill("{\"total\": 2.50}");
    tab.field("Headers").fill("{\"region\": \"eu\"}");
    tab.button("Review").click();
    assertThat(tab.dialog()).containsText("goes to the queue " + queue);
    assertThat(site.amqp().depth(queue)).isZero();
    tab.button("Send").click();

    assertThat(tab.field("Attempts")).containsText("Edited and retried by");
    assertThat(tab.field("Message")).containsText("1.10");
    var copy = take(queue);
    assertThat(new String(copy.getBody(), UTF_8)).isEqualTo("{\"total\": 2.50}");
    assertThat(copy.getProps().getHeaders()).containsKey("region").doesNotContainKey("tenant");
  }

  @Test
  void whatIsTypedDuringAReviewIsReviewedBeforeItIsSent() {
    var queue = failIn("reviewed", 1);
    var other = site.name("other");
    site.amqp().onChannel(channel -> channel.queueDeclare(other, true, false, false, Map.of()));
    openGroups(Http.KEY);
    tab.row(queue).getByRole(AriaRole.LINK).click();
    page.locator("tbody [href*='id=']").click();
    tab.button("Edit and retry").click();
    List<Route> held = new ArrayList<>();
    page.route(url -> url.contains("/retry"), held::add, new Page.RouteOptions().setTimes(1));
    tab.field("Body").fill("{}");
    tab.button("Review").click();
    page.waitForCondition(() -> !held.isEmpty());

    tab.field("To queue").fill(other);
    held.get(0).resume();
    assertThat(tab.button("Cancel")).isEnabled();
    tab.button("Review").click();

    assertThat(tab.dialog()).containsText("goes to the queue " + other);
    assertThat(site.amqp().depth(other)).isZero();
  }

  @Test
  void aDismissalKeepsItsNoteAndSparesThoseThatCameMeanwhile() {
    var queue = failIn("dismissed", 3);
    openGroups(Http.KEY);
    tab.row(queue).getByRole(AriaRole.LINK).click();
    tab.button("Dismiss all 3").click();
    site.amqp().publish(failures, failed(queue, 3, Map.of()));
    awaitOpen(queue, 4);
    tab.field("Note").fill("<i>test</i> orders");
    tab.press("Enter");

    assertThat(page.locator("main > .notice:not(:empty)")).hasText("Dismissed 3 dead letters.");
    assertThat(tab.link("Open 1")).isVisible();
    tab.link("Dismissed 3").click();
    assertThat(tab.row("<i>test</i> orders")).hasCount(3);
    tab.look("dead-letter-list");

    page.getByRole(AriaRole.CHECKBOX).first().check();
    page.getByRole(AriaRole.CHECKBOX).last().check();
    tab.button("Reopen 2 selected").click();
    tab.button("Reopen").click();
    assertThat(tab.link("Open 3")).isVisible();
    assertThat(page.locator("tbody code")).hasText("{\"total\": 1.10, \"n\": 1}");
  }

  @Test
  void actionsAreOfferedOnlyWhileTheKeyHasTheRightRetry() {
    var queue = failIn("rights", 1);
    openGroups(Http.KEY);
    assertThat(tab.row(queue).getByRole(AriaRole.BUTTON))
        .hasText(new String[] {"Retry", "Dismiss"});

    var rights = "{\"name\": \"ana\", \"rights\": [\"read\", \"admin\"]}";
    page.route(
        url -> url.contains("/key?"),
        route -> route.fulfill(new Route.FulfillOptions().setBody(rights)));

    assertThat(tab.row(queue).getByRole(AriaRole.BUTTON)).hasCount(0);
    tab.row(queue).getByRole(AriaRole.LINK).click();
    assertThat(tab.link("Open 1")).isVisible();
    page.locator("tbody a").click();
    assertThat(tab.field("Attempts")).isVisible();
    assertThat(tab.button("Dismiss")).hasCount(0);
  }

  private void openGroups(String key) {
    tab.signIn(key);
    tab.link("Dead letters").click();
  }

  /** Declares a queue, and waits until so many failures from it are stored. */
  private static String failIn(String word, int count) {
    var queue = site.name(word);
    site.amqp().onChannel(channel -> channel.queueDeclare(queue, true, false, false, Map.of()));
    site.amqp().publish(failures, count, n -> failed(queue, n, Map.of("tenant", "acme")));
    awaitOpen(queue, count);
    return queue;
  }

  /** As Spring AMQP sets a message aside, with a stack trace of over 4 KiB. */
  private static Amqp.Message failed(String queue, int number, Map<String, Object> own) {
    Map<String, Object> headers = new HashMap<>(own);
    headers.put("x-original-exchange", "");
    headers.put("x-original-routingKey", queue);
    headers.put("x-exception-message", "<b>order</b> " + number + " timed out");
    headers.put(
        "x-exception-stacktrace",
        "java.lang.IllegalStateException"
            + "\n\tat shop.Billing.charge(Billing.java:7)".repeat(150));
    var body = "{\"total\": 1.10, \"n\": " + number + "}";
    return new Amqp.Message(
        "error", Amqp.PERSISTENT.builder().headers(headers).build(), body.getBytes(UTF_8));
  }

  private static void awaitOpen(String queue, int count) {
    await()
        .until(
            () ->
                http.get("/dead-letters/groups?origin=" + queue).json().at("/groups/0/open").asInt()
                    == count);
  }

  private static GetResponse take(String queue) {
    return site.amqp().onChannel(channel -> channel.basicGet(queue, true));
  }
}

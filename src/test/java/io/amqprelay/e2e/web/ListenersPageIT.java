package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.options.AriaRole;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ListenersPageIT {
  @RegisterExtension static final Fixture site = new Fixture();
  @AutoClose private static Chromium chromium;
  private static Http http;

  @AutoClose private PageTab tab;

  @BeforeAll
  static void start() {
    http = Http.start(site, site.cli());
    chromium = new Chromium();
  }

  @BeforeEach
  void open() {
    tab = new PageTab(chromium.newTab(), http.url("/"));
  }

  @Test
  void aListenerIsAddedWatchedAndRemovedByKeyboard() {
    var id = site.name("typed");
    tab.signIn(Http.KEY);
    assertThat(tab.page.locator("h1")).hasText("Listeners");
    tab.press("Tab", "Enter");
    tab.page.keyboard().type(id);
    tab.press("Tab");
    tab.page.keyboard().type(id);
    tab.press("Tab", "Tab");
    tab.page.keyboard().type("user.*, order.#");
    tab.press("Tab", "Tab");
    tab.page.keyboard().type("n>");
    tab.press("Enter");
    assertThat(tab.dialog()).containsText(Pattern.compile("Filter: .*position"));
    tab.look("add");
    tab.press("1", "Enter");
    assertThat(tab.field("Findings")).containsText("This creates the exchange " + id + ".");
    assertThat(site.amqp().exchangeExists(id)).isFalse();
    tab.press("Enter");
    assertThat(notice()).containsText("Created the exchange " + id);

    var row = tab.row(id);
    assertThat(row).containsText("running");
    tab.link(id).focus();
    SampleMessages.publish(site, id, "order.new", 0, 42);
    assertThat(row.locator("[data-label=Stored]")).hasText("40");
    assertThat(row.locator("[data-label=Filtered]")).hasText("2");
    assertThat(row.locator("polyline")).hasAttribute("points", Pattern.compile(",5\\.0"));
    tab.look("listeners");

    assertThat(tab.link(id)).isFocused();
    tab.press("Enter");
    assertThat(tab.button("Remove")).isVisible();
    tab.press("Tab", "Tab", "Tab", "Tab", "Enter");
    assertThat(tab.dialog()).containsText("The queue amqp-relay." + id + " is unbound, drained");
    assertThat(tab.dialog()).containsText("Its backlog is 0");
    tab.press("Tab", "Enter");
    assertThat(notice()).hasText("Removed " + id + ".");
    assertThat(tab.button("Remove")).hasCount(0);
    assertThat(tab.page.locator("h1")).isFocused();
    assertThat(texts(site.rpc().list(), "/id")).doesNotContain(id);
  }

  @Test
  void addShowsItsWarningsBeforeItSavesAndTakesKeysApartAtSpaces() {
    var id = site.name("warned");
    tab.signIn(Http.KEY);
    tab.button("Add listener").click();
    tab.field("Name").fill(id);
    tab.field("Exchange").fill(id);
    tab.field("Routing keys").fill("cart.* pay.*");
    tab.field("Filter").fill("body.kind=sale");
    tab.field("Its messages are dead letters").check();
    tab.button("Add").click();
    assertThat(tab.field("Findings")).containsText("Warning:");
    assertThat(texts(site.rpc().list(), "/id")).doesNotContain(id);

    tab.button("Add anyway").click();
    assertThat(notice()).containsText("Added " + id);
    assertThat(texts(saved(id).get("binding"), "/routing-key")).containsExactly("cart.*", "pay.*");
    assertThat(saved(id).at("/command/dead-letters").asBoolean()).isTrue();

    assertThat(tab.row(id)).containsText("running");
    site.cli().run("remove", id).ok();
    assertThat(notice()).hasCount(0);
  }

  @Test
  void aReadKeySeesTheWholeSpecAndIsOfferedNoChange() {
    var spec = Site.spec(site.name("seen"));
    spec.putObject("command").put("filter", "kind=post").put("feed", "all");
    site.rpc().add(spec);
    tab.signIn("only-read");
    assertThat(tab.link(site.name("seen"))).isVisible();
    assertThat(tab.button("Add listener")).hasCount(0);

    tab.link(site.name("seen")).click();
    assertThat(tab.page.getByLabel("Spec").locator("dd"))
        .hasText(
            new String[] {
              "the relay’s own",
              site.name("seen"),
              site.name("seen") + ", key \"#\"",
              "all",
              "kind=post"
            });
    assertThat(tab.page.locator("main").getByRole(AriaRole.BUTTON)).hasCount(0);
    assertThat(tab.page).hasTitle(site.name("seen") + " · Listeners · amqp-relay");
  }

  @Test
  void anEditShowsWhatChangesAndKeepsWhatTheFormCannotShow() {
    var id = site.name("edited");
    site.rpc()
        .add(
            json(
                """
                {id: '%1$s', exchange: ['%1$s'], queue: {arguments: {'x-max-priority': 3}},
                 binding: [{exchange: '%1$s'}, {exchange: 'amq.topic', 'routing-key': '%1$s'}],
                 command: {filter: 'n>0', drop: ['body.card'], document: {ratio: 1.5}}}""",
                id));
    ObjectNode expected = saved(id).deepCopy();
    openListener(id);
    tab.button("Edit").click();
    assertThat(tab.field("Routing keys")).isDisabled();

    tab.field("Filter").fill("n>1");
    tab.page.getByText("Try a sample message").click();
    tab.field("Sample’s body").fill("{\"n\": 1}");
    tab.button("Preview").click();
    assertThat(tab.dialog()).containsText("the filter drops the sample");
    tab.field("Sample’s body").fill("{\"n\": 2, \"card\": \"4111\"}");
    tab.button("Preview").click();
    assertThat(tab.dialog().locator("pre")).containsText("\"n\": 2");
    assertThat(tab.dialog().locator("pre")).not().containsText("card");

    tab.button("Review").click();
    assertThat(tab.page.getByLabel("Changes").locator("dd")).hasText(new String[] {"n>0", "n>1"});
    assertThat(saved(id)).isEqualTo(expected);
    tab.look("edit");
    tab.button("Save").click();
    assertThat(notice()).containsText("Changed " + id);
    expected.withObjectProperty("command").put("filter", "n>1");
    assertThat(saved(id)).isEqualTo(expected);
    SampleMessages.publish(site, id, "edited", 0, 4);
    assertThat(site.awaitFeed("edited", 2)).hasSize(2);
    assertThat(tab.page.getByLabel("Spec")).containsText("n>1");
    tab.look("listener");
  }

  @Test
  void neitherAddNorAnOutdatedEditOverwritesAListener() {
    var id = site.listen("taken");
    tab.signIn(Http.KEY);
    tab.button("Add listener").click();
    tab.field("Name").fill(id);
    tab.field("Exchange").fill("amq.topic");
    tab.button("Add").click();
    assertThat(tab.dialog()).containsText("Name: there is a listener " + id);
    tab.button("Cancel").click();
    assertThat(saved(id).at("/binding/0/exchange").asText()).isEqualTo(id);

    tab.link(id).click();
    tab.button("Edit").click();
    tab.field("Routing keys").fill("user*");
    tab.button("Review").click();
    assertThat(tab.page.getByLabel("Changes")).containsText("Warning:");
    var other = Site.spec(id);
    other.putObject("command").put("feed", "other");
    site.rpc().add(other);
    tab.button("Save").click();
    assertThat(tab.dialog()).containsText("changed or removed meanwhile");
    assertThat(saved(id).at("/command/feed").asText()).isEqualTo("other");
  }

  @Test
  void onlyAListenersPresentQueueOffersCommands() {
    var id = site.listen("moved");
    openListener(id);
    tab.button("Pause").click();
    assertThat(tab.page.getByLabel("State")).containsText("paused");
    SampleMessages.publish(site, id, "moved", 0, 3);
    // While it is paused, the queue that it leaves is not drained.
    site.rpc().add(Site.spec(id).put("queue", id));
    assertThat(tab.page.getByText("The listener has left this queue")).isVisible();
    assertThat(tab.button("Remove")).hasCount(0);
    assertThat(notice()).hasCount(0);
    var follower = new Http(Ports.free(), Http.KEY);
    try (var unused = follower.launch(site, site.cli())) {
      follower.awaitReady();
      try (var second = new PageTab(chromium.newTab(), follower.url("/"))) {
        second.signIn("only-read");
        assertThat(second.row("amqp-relay." + id).locator(".state"))
            .hasText(Pattern.compile("draining|paused"));
      }
    }
    tab.page.navigate(http.url("/#listeners?id=" + id));
    tab.button("Resume").click();
    assertThat(site.awaitFeed("moved", 3)).hasSize(3);

    tab.link("All listeners").click();
    tab.link("events").click();
    assertThat(tab.page.getByText("It is built in")).isVisible();
    assertThat(tab.button("Remove")).hasCount(0);
  }

  @Test
  void aCommandThatIsSentCannotBeCancelledAndSaysSo() {
    List<Route> held = new ArrayList<>();

    tab.signIn(Http.KEY);
    tab.button("Add listener").click();
    tab.field("Exchange").fill(site.name("slow"));
    tab.button("Add").click();
    assertThat(tab.button("Create and add")).isVisible();
    tab.page.route(url -> url.contains("/rpc"), held::add);
    tab.button("Create and add").click();
    tab.page.waitForCondition(() -> !held.isEmpty());

    assertThat(tab.button("Cancel")).isDisabled();
    tab.press("Escape", "Escape");
    assertThat(tab.dialog()).containsText("cannot be cancelled");
    held.get(0).resume();
    tab.page.waitForCondition(() -> held.size() == 2);
    held.get(1).resume();
    assertThat(notice()).containsText("Added");
    assertThat(tab.dialog()).hasCount(0);
  }

  @Test
  void anEditOfTheQueueSaysWhatBecomesOfTheOldOneAndALostAnswerIsNoFailure() {
    var id = site.listen("requeued");
    openListener(id);
    tab.button("Edit").click();
    tab.field("Queue").fill(id);
    tab.button("Review").click();
    assertThat(tab.page.getByLabel("Changes"))
        .containsText("The queue amqp-relay." + id + " is unbound, drained into CouchDB");

    tab.page.route(
        url -> url.contains("/rpc"),
        route -> {
          route.fetch();
          route.abort();
        });
    tab.button("Save").click();
    assertThat(tab.dialog()).containsText("it is not known whether the relay did it");
    assertThat(saved(id).at("/queue/queue").asText()).isEqualTo(id);
  }

  private void openListener(String id) {
    tab.signIn(Http.KEY);
    tab.link(id).click();
  }

  private Locator notice() {
    return tab.page.locator("main > .notice:not(:empty)");
  }

  private static JsonNode saved(String id) {
    return http.withKey("only-read")
        .get("/listeners")
        .json()
        .get("listeners")
        .valueStream()
        .map(it -> it.get("listener"))
        .filter(it -> it.get("id").asText().equals(id))
        .findFirst()
        .orElseThrow();
  }
}

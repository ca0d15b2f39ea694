package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.harness.JsonNodes.json;

import com.microsoft.playwright.options.AriaRole;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The example page, from another origin, on a relay that has a token secret and no API key. */
@Tag("slow")
class TimelinePageIT {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @RegisterExtension final Fixture site = new Fixture();
  private HttpServer pages;

  @BeforeEach
  void servePage() throws IOException {
    var html = Files.readAllBytes(Checkout.root().resolve("docs/guides/timeline.html"));
    pages = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    pages.createContext(
        "/",
        call -> {
          try (call) {
            call.getResponseHeaders().set("Content-Type", "text/html");
            call.sendResponseHeaders(200, html.length);
            call.getResponseBody().write(html);
          }
        });
    pages.start();
  }

  @AfterEach
  void stopServing() {
    pages.stop(0);
  }

  @Test
  void showsTheTokensFeedsLiveAndThroughARestart() throws IOException {
    var origin = "http://127.0.0.1:" + pages.getAddress().getPort();
    var http = new Http(Ports.free(), null);
    var cli = site.cli().withEnv("RELAY_TOKEN_SECRET", "x".repeat(32));
    String[] options = {"--http=" + http.port(), "--cors-origin=" + origin};
    var relay = site.startRelay(cli, options);
    var manual = Files.readString(Checkout.root().resolve("docs/guides/timeline.md"));
    var listener = JsonNodes.parse(manual.replaceFirst("(?s).*?<<'END'(.*?)END.*", "$1"));
    site.rpc().add(Site.spec(site.name("social")).set("command", listener.get("command")));
    post("ada", "It runs", "mentions: ['alan'], tags: ['maths']");
    post("grace", "Not for Alan", "tags: []");
    site.awaitStored(2);
    var token = cli.run("token", "user.alan", "tag.maths").ok().out().strip();
    var address =
        origin + "/timeline.html#relay=" + http.url("") + "&feed=user.alan&feed=tag.maths&token=";

    try (var chromium = new Chromium()) {
      var page = chromium.newTab();
      page.navigate(address + token);
      var posts = page.getByRole(AriaRole.LISTITEM);
      assertThat(posts).hasText(new String[] {"ada: It runs"});

      post("grace", "Nor this", "tags: []");
      post("alan", MARKUP, "tags: []");
      assertThat(posts).hasText(new String[] {"alan: " + MARKUP, "ada: It runs"});

      relay.terminate();
      assertThat(page.getByRole(AriaRole.STATUS)).not().hasText("Live");
      site.startRelay(cli, options);
      post("grace", "A proof", "tags: ['maths']");
      assertThat(posts).hasText(new String[] {"grace: A proof", "alan: " + MARKUP, "ada: It runs"});

      var refused = chromium.newTab();
      refused.navigate(address + "nonsense");
      assertThat(refused.getByRole(AriaRole.STATUS)).hasText("the token is not a signed JWT");
    }
  }

  private void post(String from, String text, String rest) {
    var body = json("{kind: 'post', from: '%s', text: '%s', %s}", from, text, rest);
    site.amqp().publish(site.name("social"), "post", body.toString());
  }
}

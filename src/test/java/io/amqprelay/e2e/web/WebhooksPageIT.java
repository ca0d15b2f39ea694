package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.PrivateAuthority;
import io.amqprelay.harness.proxy.TcpProxy;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class WebhooksPageIT {
  private static final String HOST = "127.0.0.1";

  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void anHttpsCallbackIsCalledOnlyIfItsCertificateNamesItsHost() throws Exception {
    int port = Ports.free();
    try (var authority = new PrivateAuthority();
        var callback = new Callback(port, Map.of(), call -> 204);
        var right = TcpProxy.tlsTo(HOST, port, authority.issue("ip:" + HOST));
        var wrong = TcpProxy.tlsTo(HOST, port, authority.issue("dns:example.org"));
        var chromium = new Chromium()) {
      allow(right.port(), wrong.port());
      var http = Http.start(site, site.cli().withJvmFlags(authority.trustStoreFlags()));
      var secret = subscribe(http, "billing", "https", right.port()).get("secret").asText();
      subscribe(http, "misnamed", "https", wrong.port());
      http.post("/publish/order.paid", "{\"total\": 5}").json();

      try (var tab = new PageTab(chromium.newTab(), http.url("/"))) {
        tab.signIn("only-read");
        tab.link("Subscriptions").click();
        assertThat(tab.row("billing").locator("[data-label='Last success']"))
            .hasText(Pattern.compile(":\\d\\d$"));
        assertThat(tab.row("billing").locator("[data-label=Queued]")).hasText("0");
        assertThat(tab.row("misnamed").locator(".state")).hasText("failing");
        assertThat(tab.row("misnamed")).containsText("None noted");
        assertThat(tab.row("misnamed").locator("[data-label='Last failure']"))
            .containsText(Pattern.compile("TLS|certificate|subject alternative"));
      }
      assertThat(callback.awaitCalls(1)).hasSize(1);
      callback.awaitCalls(1).get(0).verify(secret);
      http.delete("/unsubscribe/all/billing").json();
      http.delete("/unsubscribe/all/misnamed").json();
    }
  }

  @Test
  void whatASilentSubscriberHasNotTakenIsQueuedAndAnotherRelayKnowsTheLastSuccess() {
    int port = Ports.free();
    try (var callback = new Callback(port, Map.of(), call -> 204);
        var proxy = TcpProxy.to(HOST, port)) {
      allow(proxy.port());
      var http = Http.start(site, site.cli());
      subscribe(http, "billing", "http", proxy.port());
      http.post("/publish/order.paid", "{}").json();
      callback.awaitCalls(1);
      var success = await().until(() -> progress(http, "last-success"), JsonNode::isTextual);

      var other = Http.start(site, site.cli());
      assertThat(progress(other, "last-success")).isEqualTo(success);
      try (var unused = proxy.stall()) {
        SampleMessages.publish(site, site.eventExchange(), "order.paid", 0, 1_000);
        await().until(() -> progress(other, "queued").asInt() > 500);
        http.delete("/unsubscribe/all/billing").json();
      }
      subscribe(other, "billing", "http", proxy.port());
      assertThat(progress(other, "last-success").isNull()).isTrue();
      http.delete("/unsubscribe/all/billing").json();
    }
  }

  private void allow(int... ports) {
    site.editConfig(
        config -> {
          for (int port : ports) {
            config.withArrayProperty("callback-hosts").add(HOST + ":" + port);
          }
        });
  }

  private static JsonNode subscribe(Http http, String id, String scheme, int port) {
    var body = json("{'server-id': '%s', callback: '%s://%s:%d/hook'}", id, scheme, HOST, port);
    return http.post("/subscribe/order.paid", body.toString()).json();
  }

  private static JsonNode progress(Http http, String key) {
    return http.get("/subscriptions/progress").json().at("/subscriptions/0/" + key);
  }
}

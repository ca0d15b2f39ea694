package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The probes and the metrics, on a relay that has no API keys. */
class ProbesAndMetricsIT {
  private static final Duration PROMISED = Duration.ofSeconds(15);

  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose final TcpProxy broker = TcpProxy.to("127.0.0.1", site.servers().amqpPort());
  @AutoClose final TcpProxy couchdb = TcpProxy.to("127.0.0.1", site.servers().couchPort());
  private final Http http = new Http(Ports.free(), null);

  @Test
  void anIdleRelayIsReadyExactlyWhileItReachesBothServers() {
    try (Fault down = couchdb.refuse()) {
      launch();
      await().ignoreExceptions().until(() -> get("/healthz").status() == 200);
      awaitUnready("CouchDB");
    }
    http.awaitReady();
    assertThat(get("/feeds").error()).startsWith("404").contains("RELAY_API_KEYS");
    assertThat(get("/").status()).isEqualTo(404);

    try (Fault down = broker.refuse()) {
      awaitUnready("RabbitMQ");
    }
    http.awaitReady();
    assertThat(metric("broker_reconnects_total")).isPositive();
    try (Fault down = couchdb.refuse()) {
      awaitUnready("CouchDB");
    }
    http.awaitReady();

    assertThat(metric("config_valid")).isEqualTo(1);
    site.editConfig(config -> config.put("listen", "everything"));
    await().until(() -> !site.rpc().status().get("problems").isEmpty());
    assertThat(get("/readyz").status()).isEqualTo(200);
    await().until(() -> metric("config_valid") == 0);
    site.editConfig(config -> config.putArray("listen"));
    await().until(() -> metric("config_valid") == 1);
  }

  @Test
  @Tag("slow")
  void statusWatchGoesOnThroughAnOutageOfTheBroker() {
    site.startRelay();
    var before = site.listen("before");
    var cli = site.cli().withEnv("AMQP_URL", site.servers().amqpUrl(broker.port()));
    try (var watch = cli.start("status", "--watch")) {
      await().until(() -> watch.out().contains(before));

      try (Fault down = broker.refuse()) {
        await().until(() -> watch.err().contains("trying again"));
      }

      var after = site.listen("after");
      await().until(() -> watch.out().contains(after));
    }
  }

  @Test
  @Tag("slow")
  void aServerThatGoesSilentIsNoticedInTime() {
    launch();
    http.awaitReady();
    try (Fault silent = couchdb.stall()) {
      awaitUnready("CouchDB");
    }
    http.awaitReady();
    try (Fault silent = broker.stall()) {
      awaitUnready("RabbitMQ");
    }
    http.awaitReady();
  }

  @Test
  void metricsFollowAListenerFromItsAddToItsRemoval() throws IOException {
    launch();
    http.awaitReady();
    var id = site.name("posts");
    site.rpc().add(Site.spec(id).set("command", json("{filter: 'n<10', 'dead-letters': true}")));
    SampleMessages.forbidBadPosts(site);
    await().until(() -> metric("rejected_waiting_messages") == 0);
    try (Fault down = couchdb.refuse()) {
      SampleMessages.publish(site, id, "private.key", 0, 13);
      await().until(() -> metric("store_retries_total") > 0 && metric("backlog_messages") > 0);
      assertThat(metric("rejected_waiting_messages")).isNaN();
    }
    site.amqp().publish(id, 3, n -> Message.of("private.key", "{\"n\": 1}").withId("same"));
    site.amqp().publish(id, "private.key", "{\"n\": 1, \"bad\": true}");

    await()
        .untilAsserted(
            () -> {
              assertThat(metric("messages_stored_total")).isEqualTo(11);
              assertThat(metric("messages_repeated_total")).isEqualTo(2);
              assertThat(metric("messages_filtered_total")).isEqualTo(3);
              assertThat(metric("messages_rejected_total")).isEqualTo(1);
              assertThat(metric("rejected_waiting_messages")).isEqualTo(1);
              assertThat(metric("backlog_messages")).isZero();
              assertThat(metric("dead_letters_open")).isEqualTo(11);
              assertThat(metric("dead_letters_expiring")).isZero();
            });
    assertThat(metric("batch_messages_sum")).isGreaterThanOrEqualTo(11);
    assertThat(metric("store_seconds_sum")).isPositive();
    var text = get("/metrics").text();
    assertThat(text)
        .containsPattern("listener_state\\{listener=\"" + id + "\".*state=\"running\"} 1")
        .contains("jvm_memory_used_bytes", "process_cpu_usage")
        .doesNotContain("private.key");
    var manual = Files.readString(Checkout.root().resolve("docs/operations.md"));
    assertThat(Pattern.compile("(?<=# TYPE amqp_relay_)\\w+").matcher(text).results())
        .map(MatchResult::group)
        .allSatisfy(name -> assertThat(manual).contains("`" + name.replace("_max", "") + "`"));

    assertThat(text)
        .contains("amqp_relay_build_info{version=" + site.rpc().status().get("version") + "} 1");
    assertThat(MetricNaming.offenders(text)).isEmpty();
    assertThat(text)
        .containsPattern("(?m)^process_cpu_seconds_total \\d")
        .containsPattern("(?m)^system_cpus [1-9]");
    var alerts = manual.substring(manual.indexOf("## Alerts"));
    assertThat(Pattern.compile("amqp_relay_(?!gateway)\\w+").matcher(alerts).results())
        .map(MatchResult::group)
        .contains("amqp_relay_config_valid", "amqp_relay_rejected_waiting_messages")
        .allSatisfy(name -> assertThat(text).contains("# TYPE " + name + " "));

    var rejectedDb = site.messageDb() + "-rejected";
    var waiting = site.couch().documents(rejectedDb).get(0);
    var revision = waiting.get("_rev").asText();
    site.couch().delete(rejectedDb + "/" + waiting.get("_id").asText() + "?rev=" + revision);
    await().until(() -> metric("rejected_waiting_messages") == 0);

    site.rpc().remove(id);
    await().untilAsserted(() -> assertThat(get("/metrics").text()).doesNotContain(id));
  }

  @Test
  void aPortInUseOrABadSettingEndsTheRelayWithOneLine() throws IOException {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var result = site.cli().run("run", "--http", "" + taken.getLocalPort());
      assertThat(result.exit()).isEqualTo(1);
      assertThat((result.out() + result.err()).lines())
          .satisfiesExactly(
              first -> assertThat(first).endsWith("is starting"),
              error -> assertThat(error).contains("in use"));
    }
    assertRefused(site.cli(), "localhost", 2, "[HOST:]PORT");
    assertRefused(site.cli().withEnv("RELAY_API_KEYS", "k:write"), "0", 2, "RELAY_API_KEYS");
  }

  private static void assertRefused(Cli cli, String address, int exit, String cause) {
    var result = cli.run("run", "--http", address);
    assertThat(result.exit()).isEqualTo(exit);
    assertThat((result.out() + result.err()).lines()).singleElement().asString().contains(cause);
  }

  private void launch() {
    var cli =
        site.cli()
            .withEnv("AMQP_URL", site.servers().amqpUrl(broker.port()))
            .withEnv("COUCHDB_URL", site.servers().couchUrl(couchdb.port()));
    site.launchRelay(cli, "--http", "127.0.0.1:" + http.port());
  }

  private void awaitUnready(String server) {
    await()
        .atMost(PROMISED)
        .untilAsserted(() -> assertThat(get("/readyz").error()).startsWith("503").contains(server));
    assertThat(get("/healthz").status()).isEqualTo(200);
    assertThat(metric("ready")).isZero();
  }

  /** The value of a metric that has one series; not a number if it has none. */
  private double metric(String name) {
    var line = Pattern.compile("(?m)^amqp_relay_" + name + "(?:\\{.*})? (\\S+)$");
    var found = line.matcher(get("/metrics").text());
    return found.find() ? Double.parseDouble(found.group(1)) : Double.NaN;
  }

  private Http.Answer get(String path) {
    return http.unchecked(http.request(path));
  }
}

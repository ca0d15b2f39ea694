package io.amqprelay.e2e.events;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Webhooks while relays, subscribers and the broker come and go. */
class WebhookFaultsIT {
  @RegisterExtension final Fixture site = new Fixture();
  private final Http http = new Http(Ports.free(), Http.KEY);
  private final EventClient events = new EventClient(http);

  private Program start(Site where, Cli cli) {
    EventClient.allowCallbacks(where);
    var relay = http.launch(where, cli);
    http.awaitReady();
    return relay;
  }

  @Test
  @Tag("slow")
  void aSubscriberIsBoundAgainToAnEventExchangeThatWasDeleted() {
    start(site, site.cli());
    try (var callback = new Callback()) {
      events.subscribe("order", "s", callback.url(), null);
      events.publish("order", "before");
      callback.awaitCalls(1);

      site.amqp().recreateTopicExchange(site.eventExchange());

      await()
          .until(
              () -> {
                site.amqp().publish(site.eventExchange(), "order", "after");
                return callback.bodies().contains("after");
              });
    }
  }

  @Test
  void aSubscriberThatWasDownGetsEverythingFromOtherRelaysWhichShareTheWork() throws Exception {
    int port = Ports.free();
    var first = start(site, site.cli());
    var secret = events.subscribe("order", "s", Callback.url(port), null);
    events.publish("order", "before");
    assertThat(events.awaitFailure("order")).isEqualTo("cannot connect to the callback");
    first.kill();
    site.amqp().publish(site.eventExchange(), "order", "meanwhile");

    try (var callback = new Callback(port, Map.of(), call -> 200)) {
      site.launchRelay(site.cli());
      site.startRelay();
      callback.awaitCalls(2).get(0).verify(secret);
      assertThat(callback.bodies()).contains("before", "meanwhile");

      var sent = new AtomicInteger();
      await("both relays deliver")
          .until(
              () -> {
                site.amqp()
                    .publish(
                        site.eventExchange(),
                        10,
                        n -> Amqp.Message.of("order", "n" + sent.getAndIncrement()));
                return site.rpc().statuses(2, Duration.ofSeconds(10)).stream()
                        .filter(
                            status ->
                                EventClient.gateway(status, "http").at("/counts/delivered").asInt()
                                    > 2)
                        .count()
                    == 2;
              });
      await()
          .untilAsserted(
              () ->
                  assertThat(callback.bodies())
                      .filteredOn(body -> body.startsWith("n"))
                      .hasSize(sent.get())
                      .doesNotHaveDuplicates());
    }

    var queue = EventClient.queue(site, "order");
    start(site, site.cli());
    http.delete("/unsubscribe/order/s").json();
    try (var callback = new Callback()) {
      // Once all three serve a later subscription, each has heard of the end of the first.
      events.subscribe("later", "s", callback.url(), null);
      await().until(() -> site.amqp().consumers(EventClient.queue(site, "later")) == 3);
      await().until(() -> !site.amqp().queueExists(queue));
    }
  }

  @Test
  @Tag("slow")
  void throughABrokerCrashWhatGot202IsDeliveredAndWhatGot503IsNot() {
    int port = Ports.free();
    try (var servers = ServerPair.start();
        var own = new Site(servers)) {
      start(own, own.cli());
      events.subscribe("order", "s", Callback.url(port), null);
      events.publish("order", "before");
      events.awaitFailure("order");

      servers.kill(ServerPair.Server.RABBITMQ);
      assertThat(events.trySubscribe("new", "s", Callback.url(port), null).error())
          .startsWith("503");
      assertThat(http.post("/publish/order", "refused").error()).startsWith("503");
      servers.startAgain(ServerPair.Server.RABBITMQ);

      try (var callback = new Callback(port, Map.of(), call -> 200)) {
        events.publish("order", "after");
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> callback.bodies().containsAll(List.of("before", "after")));
        assertThat(callback.bodies()).doesNotContain("refused");
        assertThat(JsonNodes.texts(own.awaitFeed("order", 2), "/body"))
            .containsExactly("before", "after");
        assertThat(events.subscriptions("new")).isEmpty();
      }
    }
  }

  @Test
  @Tag("slow")
  void silentSubscribersWithLargeEventsFitTheHeapAndAreGivenUpOnAfterTenSeconds() {
    var relay = start(site, site.cli().withJvmFlags("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"));
    try (var silent = new Callback(Ports.free(), Map.of(), call -> Callback.SILENCE);
        var healthy = new Callback()) {
      for (int n = 0; n < 3; n++) {
        events.subscribe("big", "silent" + n, silent.url(), null);
      }
      events.subscribe("small", "healthy", healthy.url(), null);
      for (int n = 0; n < 16; n++) {
        events.publish("big", "x".repeat(6 << 20));
      }
      events.publish("small", "hello");
      healthy.awaitCalls(1);
      assertThat(events.awaitFailure("big")).contains("did not answer within 10 s");
      assertThat(relay.isAlive()).isTrue();
      for (int n = 0; n < 3; n++) {
        http.delete("/unsubscribe/all/silent" + n).json();
      }
    }
  }

  @Test
  void anEventThatNoQueueTakesGets503AndAHostTakenOffTheListGetsNoMore() {
    site.editConfig(
        config ->
            config
                .putArray("listen")
                .add(
                    json(
                        "{id: 'events', queue: '%s', exchange: '%2$s', binding: {exchange: '%2$s', 'routing-key': 'kept'}}",
                        site.name("own"), site.eventExchange())));
    start(site, site.cli());
    await().until(() -> site.rpc().status("events").path("state").asText().equals("running"));
    assertThat(http.post("/publish/other", "x").error()).startsWith("503 no queue takes it");

    try (var callback = new Callback()) {
      events.subscribe("kept", "s", callback.url(), null);
      site.editConfig(config -> config.remove("callback-hosts"));
      await().until(() -> events.trySubscribe("kept", "s", callback.url(), null).status() == 403);
      events.publish("kept", "x");
      assertThat(events.awaitFailure("kept")).contains("callback-hosts");
      assertThat(callback.calls()).isEmpty();
      assertThat(site.awaitFeed("kept", 1)).hasSize(1);
    }
  }
}

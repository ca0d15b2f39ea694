package io.amqprelay.e2e.released;

import static io.amqprelay.e2e.released.ReleasedFixtures.BROKER_NAMED;
import static io.amqprelay.e2e.released.ReleasedFixtures.EVENT;
import static io.amqprelay.e2e.released.ReleasedFixtures.FILTERED;
import static io.amqprelay.e2e.released.ReleasedFixtures.PREFIX;
import static io.amqprelay.e2e.released.ReleasedFixtures.REBOUND;
import static io.amqprelay.e2e.released.ReleasedFixtures.STREAM;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.e2e.Cases;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A relay starts on the databases and queues that the release left, and goes on from there. */
class UpgradeIT {
  @RegisterExtension static final Fixture site = new Fixture(ServerPair.shared(), PREFIX);

  private static final JsonNode CONFIG = ReleasedFixtures.document("config-db", "config");
  private static final JsonNode SUBSCRIPTION =
      ReleasedFixtures.document("config-db", "subscriber:");
  private static final JsonNode PENDING = ReleasedFixtures.read("pending-delivery");
  private static final String DRAINING_QUEUE = CONFIG.at("/draining/0/queue").asText();

  private static Callback callback;
  private static String brokerNamedQueue;
  private static Http http;

  @BeforeAll
  static void restoreAndStart() throws IOException {
    callback = new Callback();
    brokerNamedQueue =
        site.amqp().onChannel(it -> it.queueDeclare("", true, false, false, null)).getQueue();
    ReleasedFixtures.deleteQueues(site.amqp());
    ReleasedFixtures.declare(site.amqp(), adapted("broker"));
    ReleasedFixtures.restore(site.couch(), site.configDb(), adapted("config-db"));
    ReleasedFixtures.restore(site.couch(), site.messageDb(), adapted("message-db"));
    ReleasedFixtures.restore(site.couch(), site.messageDb() + "-rejected", adapted("rejected-db"));
    ReleasedFixtures.publish(site.amqp(), ReleasedFixtures.sentTo(STREAM));
    restorePendingDelivery();

    // What happens between the release's stop and this relay's start.
    site.amqp().publish(STREAM, "streamed later", "new");
    site.amqp().publish(BROKER_NAMED, "waited", "in the broker-named queue");
    site.amqp().publish("", DRAINING_QUEUE, "in the draining queue");
    site.editConfig(config -> listener(config, REBOUND).withArray("binding").remove(1));

    http = Http.start(site, site.cli());
    site.rpc().awaitRelays(1);
  }

  @AfterAll
  static void stopCallback() {
    callback.close();
  }

  @Test
  void everyListenerOfTheConfigRuns() {
    for (String id : texts(CONFIG.get("listen"), "/id")) {
      await(id).until(() -> site.rpc().status(id).path("state").asText(), "running"::equals);
    }
    assertThat(site.rpc().status().get("problems")).isEmpty();
  }

  @Test
  void aBrokerNamedQueueIsFoundAgain() {
    assertThat(texts(site.awaitFeed("waited", 1), "/body"))
        .containsExactly("in the broker-named queue");
    assertThat(site.rpc().status(BROKER_NAMED).get("queue").asText()).isEqualTo(brokerNamedQueue);
  }

  @Test
  void aDrainingQueueIsEmptiedAndThenDeleted() {
    await().until(() -> !site.amqp().queueExists(DRAINING_QUEUE) && !site.config().has("draining"));

    assertThat(texts(site.awaitFeed(DRAINING_QUEUE, 1), "/body"))
        .containsExactly("in the draining queue");
  }

  @Test
  void theDeclaredRecordRevealsABindingThatAnEditTookOut() {
    await().until(() -> site.cli().run("publish", REBOUND, "goes", "x").exit() == 1);

    site.cli().run("publish", REBOUND, "stays", "x").ok();
  }

  @Test
  void aStreamGoesOnAfterItsOffset() {
    var released = ReleasedFixtures.document("config-db", "offset:");
    var path = site.configDb() + "/" + PlainCouchClient.escape(released.get("_id").asText());

    var offset =
        await()
            .until(
                () -> site.couch().get(path),
                it -> it.path("offset").asInt() > released.get("offset").asInt());

    assertThat(offset.get("epoch")).isEqualTo(released.get("epoch"));
    var status = site.rpc().status(STREAM);
    assertThat(status.get("stored").asInt()).isOne();
    assertThat(status.get("repeated").asInt()).isZero();
    assertThat(site.awaitFeed("streamed later", 1)).hasSize(1);
  }

  @Test
  void aMessageThatTheReleaseStoredIsARepeatUnlessItHasNewlyCountedProperties() {
    var byNewId =
        ReleasedFixtures.sentTo("released-posts").stream()
            .collect(partitioningBy(ReleasedFixtures::getsNewId));
    int kept = byNewId.get(false).size();
    int changed = byNewId.get(true).size();

    publishAndExpect(byNewId.get(false), 0, kept);
    publishAndExpect(byNewId.get(true), changed, kept);
    publishAndExpect(byNewId.get(true), changed, kept + changed);
  }

  private static void publishAndExpect(List<JsonNode> sent, int stored, int repeated) {
    ReleasedFixtures.publish(site.amqp(), sent);
    var status =
        await()
            .until(
                () -> site.rpc().status("released-posts"),
                it -> it.path("stored").asInt() + it.path("repeated").asInt() == stored + repeated);
    assertThat(status.get("stored").asInt()).isEqualTo(stored);
  }

  static Stream<Named<JsonNode>> documents() {
    return ReleasedFixtures.documentsOfSent("message-db")
        .map(it -> named(it.get("routing_key").asText(), it));
  }

  @ParameterizedTest
  @MethodSource("documents")
  void aStoredMessageIsReadWhole(JsonNode released) {
    var feed = released.get("feed").isArray() ? released.at("/feed/0") : released.get("feed");

    var page = http.get("/feeds/" + PlainCouchClient.escape(feed.asText())).json();

    assertThat(page.get("messages").valueStream().map(ReleasedFixtures::withAttachmentDigests))
        .contains(ReleasedFixtures.withAttachmentDigests(released));
  }

  @Test
  void aCursorLeadsToTheSamePage() {
    var feed = ReleasedFixtures.read("cursors").get("/feeds/");
    var list = ReleasedFixtures.read("cursors").get("/events/list/");
    var cursor = feed.get("cursor").asText();

    assertThat(feed.at("/page/messages")).hasSize(2);
    assertThat(http.get("/feeds/" + EVENT + "?before=" + cursor).json())
        .isEqualTo(feed.get("page"));
    assertThat(site.cli().run("feed", EVENT, "--before", cursor, "--json-output").json())
        .isEqualTo(feed.get("page"));
    assertThat(http.get("/events/list/" + EVENT + "?before=" + list.get("cursor").asText()).json())
        .isEqualTo(list.get("page"));
  }

  @Test
  void rejectedMessagesAreListedAndStoredByARetry() {
    var released = ReleasedFixtures.documentsOfSent("rejected-db").toList();
    var listed = site.cli().run("rejected", "--json-output").json().get("rejected");
    assertThat(texts(listed, "/_id")).isEqualTo(texts(released, "/_id"));
    assertThat(texts(listed, "/reason")).isEqualTo(texts(released, "/reason"));

    site.rpc().add(Site.spec(FILTERED));
    site.cli().run("rejected", "--retry").ok();

    for (JsonNode sent : ReleasedFixtures.sentTo(FILTERED)) {
      var stored = site.awaitFeed(sent.get("routing_key").asText(), 1).get(0);
      assertThat(texts(released, "/_id")).contains(stored.get("_id").asText());
      assertThat(stored.get("body")).isEqualTo(sent.get("text"));
      assertThat(stored.get("properties")).isEqualTo(sent.get("properties"));
    }
  }

  @Test
  void aWebhookGetsItsPendingDeliveryAndNewEventsUnderItsSecret() throws Exception {
    var pending = callback.awaitCalls(1).get(0);
    assertThat(pending.id()).isEqualTo(PENDING.get("webhook_id").asText());
    assertThat(pending.body()).isEqualTo(PENDING.get("text").asText());
    assertThat(pending.header("X-Event-Name")).isEqualTo(EVENT);
    assertThat(http.get("/subscriptions").json().at("/subscriptions/0/last-failure/reason"))
        .isEqualTo(SUBSCRIPTION.at("/last-failure/reason"));

    http.post("/publish/" + EVENT, "{\"total\":3}").json();
    http.post("/publish/" + EVENT, "{\"total\":300}").json();

    var calls = callback.awaitCalls(2);
    assertThat(calls.get(1).body()).isEqualTo("{\"total\":300}");
    for (var call : calls) {
      call.verify(SUBSCRIPTION.at("/data/secret").asText());
    }
  }

  /** A fixture with this run's values for the two that cannot be had again: a port and a name. */
  private static JsonNode adapted(String fixture) {
    return JsonNodes.parse(
        ReleasedFixtures.read(fixture)
            .toString()
            .replace(CONFIG.get("queues").get(BROKER_NAMED).asText(), brokerNamedQueue)
            .replace(SUBSCRIPTION.at("/data/callback").textValue(), callback.url()));
  }

  private static void restorePendingDelivery() throws IOException {
    var header =
        new DataInputStream(new ByteArrayInputStream(PENDING.get("content_header").binaryValue()));
    header.readShort(); // The AMQP class id, which the constructor does not expect.
    site.amqp()
        .publish(
            PENDING.get("exchange").asText(),
            new Message(
                PENDING.get("routing_key").asText(),
                new BasicProperties(header),
                Cases.body(PENDING)));
  }

  private static ObjectNode listener(JsonNode config, String id) {
    return (ObjectNode) config.get("listen").get(texts(config.get("listen"), "/id").indexOf(id));
  }
}

package io.amqprelay.e2e.released;

import static io.amqprelay.e2e.released.ReleasedFixtures.BROKER_NAMED;
import static io.amqprelay.e2e.released.ReleasedFixtures.EVENT;
import static io.amqprelay.e2e.released.ReleasedFixtures.FILTERED;
import static io.amqprelay.e2e.released.ReleasedFixtures.PREFIX;
import static io.amqprelay.e2e.released.ReleasedFixtures.REBOUND;
import static io.amqprelay.e2e.released.ReleasedFixtures.REMOVED;
import static io.amqprelay.e2e.released.ReleasedFixtures.STREAM;
import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.e2e.events.Callback;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Has the jar under test write the fixtures, on servers of its own. See their README. */
public final class FixtureRecorder {
  private static final int LARGEST_ATTACHMENT = 10_000;

  private final Site site;
  private final Http http = new Http(Ports.free(), Http.KEY);
  private String webhookId;

  private FixtureRecorder(Site site) {
    this.site = site;
  }

  public static void main(String[] args) throws IOException {
    try (var servers = ServerPair.start();
        var site = new Site(servers, PREFIX)) {
      new FixtureRecorder(site).record();
    }
  }

  private void record() throws IOException {
    site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
    Program relay = http.launch(site, site.cli());
    http.awaitReady();
    site.rpc().awaitRelays(1);
    addListeners();
    leaveAQueueDraining();
    ReleasedFixtures.publish(site.amqp(), ReleasedFixtures.read("sent"));
    int rejected = ReleasedFixtures.sentTo(FILTERED).size();
    int events = publishEventsToAFailingWebhook();
    site.awaitStored(ReleasedFixtures.read("sent").size() - rejected + events);
    await().until(() -> site.couch().count(site.messageDb() + "-rejected") == rejected);
    await()
        .until(() -> site.couch().get(site.configDb() + "/declared").toString().contains(STREAM));
    write("cursors", cursors());
    relay.terminate();

    write("config-db", dump(site.configDb()));
    write("message-db", dump(site.messageDb()));
    write("rejected-db", dump(site.messageDb() + "-rejected"));
    var definitions = JsonNodes.parse(site.servers().rabbitmqctl("-q", "export_definitions", "-"));
    write("broker", ((ObjectNode) definitions).retain("exchanges", "queues", "bindings"));
    write("pending-delivery", pendingDelivery());
  }

  private void addListeners() {
    add("released-posts", json("{}"));
    add("released-raw", json("{command: {body: 'raw'}}"));
    add("released-bodiless", json("{command: {body: 'none'}}"));
    add(
        "released-templated",
        json(
            "{command: {feed: ['user.${body.from}', 'user.${body.to}'], document: {by: '${body.from}'}}}"));
    add(FILTERED, json("{command: {filter: 'kind=post'}}"));
    add(BROKER_NAMED, json("{queue: ''}"));
    add(
        REBOUND,
        json(
            "{binding: [{exchange: '%1$s', 'routing-key': 'stays'}, {exchange: '%1$s', 'routing-key': 'goes'}]}",
            REBOUND));
    add(STREAM, json("{queue: {queue: '%s', arguments: {'x-queue-type': 'stream'}}}", STREAM));
  }

  private void add(String id, JsonNode settings) {
    site.rpc().add(Site.spec(id).setAll((ObjectNode) settings));
  }

  /** The relay does not delete a queue that has another consumer, so it stays in the config. */
  private void leaveAQueueDraining() throws IOException {
    String queue = site.rpc().add(Site.spec(REMOVED)).get("queue").asText();
    var channel = site.amqp().connection().createChannel();
    channel.basicConsume(queue, new DefaultConsumer(channel));
    site.rpc().remove(REMOVED);
  }

  /** Returns how many there are. Only the first passes the subscription's filter. */
  private int publishEventsToAFailingWebhook() {
    try (var callback = new Callback(Ports.free(), Map.of(), call -> 503)) {
      var subscription =
          json("{'server-id': 'billing', callback: '%s', filter: 'total>100'}", callback.url());
      http.post("/subscribe/" + EVENT, subscription.toString()).json();
      var totals = List.of(250, 1, 2);
      totals.forEach(n -> http.post("/publish/" + EVENT, "{\"total\":" + n + "}").json());
      await()
          .until(
              () ->
                  http.get("/subscriptions").json().at("/subscriptions/0/last-failure").isObject());
      webhookId = callback.awaitCalls(1).get(0).id();
      return totals.size();
    }
  }

  /** For each kind of page: the cursor after the newest event, and the page that it leads to. */
  private JsonNode cursors() {
    ObjectNode cursors = JsonNodes.MAPPER.createObjectNode();
    for (String route : List.of("/feeds/", "/events/list/")) {
      String path = route + EVENT;
      String cursor = http.get(path + "?limit=1").json().get("next").asText();
      cursors
          .putObject(route)
          .put("cursor", cursor)
          .set("page", http.get(path + "?before=" + cursor).json());
    }
    return cursors;
  }

  /**
   * The failed delivery, once its wait is over. AMQP's own encoding preserves the headers' types.
   */
  private JsonNode pendingDelivery() throws IOException {
    String queue =
        "amqp-relay:kept."
            + ReleasedFixtures.document("config-db", "subscriber:").get("token").asText();
    GetResponse message =
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> site.amqp().onChannel(it -> it.basicGet(queue, true)), Objects::nonNull);
    return JsonNodes.MAPPER
        .createObjectNode()
        .put("exchange", message.getEnvelope().getExchange())
        .put("routing_key", message.getEnvelope().getRoutingKey())
        .put("webhook_id", webhookId)
        .put("content_header", message.getProps().toFrame(0, message.getBody().length).getPayload())
        .put("text", new String(message.getBody(), UTF_8));
  }

  private JsonNode dump(String db) {
    var documents = JsonNodes.MAPPER.createArrayNode();
    for (JsonNode row :
        site.couch().get(db + "/_all_docs?include_docs=true&attachments=true").get("rows")) {
      for (JsonNode attachment : row.get("doc").path("_attachments")) {
        if (attachment.get("data").asText().length() > LARGEST_ATTACHMENT) {
          ((ObjectNode) attachment).remove("data");
        }
      }
      documents.add(row.get("doc"));
    }
    return documents;
  }

  private static void write(String fixture, JsonNode content) throws IOException {
    Files.writeString(ReleasedFixtures.file(fixture), content.toPrettyString() + "\n");
  }
}

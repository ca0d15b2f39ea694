package io.amqprelay.e2e.protocols;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.Channel;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Redis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Anything in, anything out: each kind of data by each protocol, to all of them, on two relays. */
class EveryProtocolIT {
  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose private final Redis redis = Redis.start();

  /** Data as bytes, as a JSON protocol has it, and as a stored document has it. */
  private record Data(String hex, JsonNode value, String format, JsonNode body) {
    byte[] bytes() {
      return HexFormat.of().parseHex(hex);
    }
  }

  private static final List<Data> DATA =
      List.of(
          new Data(
              hex("grüß \"😀\"\n"), json("'grüß \"😀\"\\n'"), "text", json("'grüß \"😀\"\\n'")),
          new Data(
              hex("{\"é\":[1,null]}"), json("{'é': [1, null]}"), "json", json("{'é': [1, null]}")),
          new Data("8004ff00", json("{base64: 'gAT/AA=='}"), "base64", json("'gAT/AA=='")));

  /** A name that comes in from Redis never goes out to it, so Redis sends under one of its own. */
  private static final String TOPIC = "all.é";

  private static final String FROM_REDIS = "redis.é";

  private final int pubsubPort = Ports.free();
  private final int ojnPort = Ports.free();
  private final List<String> byAmqp = new CopyOnWriteArrayList<>();
  private final List<String> byWebhook = new CopyOnWriteArrayList<>();

  @Test
  void textJsonAndBytesGoInByEachAndComeOutOfEachOnce() throws Exception {
    Http http = startTwoRelays();
    HttpServer callback = subscribeByHttp(http);
    subscribeByAmqp();
    try (var pubsub = new SimplePubsubClient(pubsubPort).subscribe(TOPIC).subscribe(FROM_REDIS);
        var ojn = MiniOjnClient.json(ojnPort).subscribe(TOPIC).subscribe(FROM_REDIS);
        var redisOut = redis.connect();
        var redisIn = redis.connect()) {
      redisOut.call("SUBSCRIBE", TOPIC);
      Map<String, Consumer<Data>> entrances = new LinkedHashMap<>();
      entrances.put("Redis", data -> redisIn.call("PUBLISH", FROM_REDIS, data.bytes()));
      entrances.put("AMQP", this::publishByAmqp);
      entrances.put("HTTP", data -> publishByHttp(http, data));
      entrances.put(
          "simple_pubsub", data -> pubsub.write(SimplePubsubClient.pub(TOPIC, data.value)));
      entrances.put("miniOJN", data -> ojn.write(ojn.frame(TOPIC, data.value)));

      var sent = new ArrayList<Data>();
      for (var entrance : entrances.entrySet()) {
        String name = entrance.getKey();
        for (Data data : DATA) {
          entrance.getValue().accept(data);
          sent.add(data);
          assertThat(pubsub.message()).as(name).isEqualTo(data.value);
          assertThat(ojn.value(name.equals("Redis") ? FROM_REDIS : TOPIC)).isEqualTo(data.value);
          if (!name.equals("Redis")) {
            assertThat(redisOut.message()).as(name).isEqualTo(data.bytes());
          }
        }
      }

      var stored = new ArrayList<>(site.awaitFeed(FROM_REDIS, 3));
      stored.addAll(site.awaitFeed(TOPIC, 12));
      assertThat(
              stored.stream()
                  .map(document -> document.get("format").asText() + document.get("body")))
          .containsExactlyInAnyOrderElementsOf(
              sent.stream().map(data -> data.format + data.body).toList());
      await().until(() -> byAmqp.size() >= 15 && byWebhook.size() >= 15);
      pubsub.assertNothingMore();
      ojn.assertNothingMore();
      assertThat(redisOut.call("PING")).asInstanceOf(LIST).hasSize(2);
      List<String> expected = sent.stream().map(Data::hex).toList();
      assertThat(byAmqp).isEqualTo(expected);
      assertThat(byWebhook).containsExactlyInAnyOrderElementsOf(expected);
    } finally {
      callback.stop(0);
    }
  }

  /**
   * Both relays read one document, and a port goes to the first that asks. So the leader gets Redis
   * and simple_pubsub, and is paused until the other has miniOJN.
   */
  private Http startTwoRelays() {
    var gateways = new SiteGateways(site);
    var cli = gateways.cli().withEnv("REDIS_PASSWORD", Redis.PASSWORD);
    site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
    gateways.configure(
        json(
            "{'simple-pubsub': {listen: %d}, redis: {url: '%s', in: 'redis.*', out: 'all.*'}}",
            pubsubPort, redis.url()));
    Program leader = new Http(Ports.free(), Http.KEY).launch(site, cli);
    site.rpc().awaitRelays(1);
    gateways.awaitRunning("simple-pubsub", "redis");
    var http = new Http(Ports.free(), Http.KEY);
    Program second = http.launch(site, cli);
    http.awaitReady();

    signal("STOP", leader);
    site.editConfig(config -> config.withObject("/gateways/miniojn").put("listen", ojnPort));
    await().until(() -> second.log().contains("miniojn listens"));
    signal("CONT", leader);
    return http;
  }

  private static void signal(String name, Program relay) {
    Program.run(List.of("bash", "-c", "kill -" + name + " " + relay.pid()), Map.of()).ok();
  }

  private HttpServer subscribeByHttp(Http http) throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          byWebhook.add(HexFormat.of().formatHex(exchange.getRequestBody().readAllBytes()));
          exchange.sendResponseHeaders(204, -1);
        });
    server.start();
    var body =
        json(
            "{'server-id': 'test', callback: 'http://127.0.0.1:%d/'}",
            server.getAddress().getPort());
    for (String topic : List.of(TOPIC, FROM_REDIS)) {
      http.post("/subscribe/" + PlainCouchClient.escape(topic), body.toString()).json();
    }
    return server;
  }

  private void subscribeByAmqp() throws IOException {
    Channel channel = site.amqp().connection().createChannel();
    String queue = channel.queueDeclare().getQueue();
    channel.queueBind(queue, site.eventExchange(), "*.é");
    channel.basicConsume(
        queue,
        true,
        (tag, event) -> byAmqp.add(HexFormat.of().formatHex(event.getBody())),
        tag -> {});
  }

  private void publishByAmqp(Data data) {
    site.amqp()
        .publish(site.eventExchange(), new Amqp.Message(TOPIC, Amqp.PERSISTENT, data.bytes()));
  }

  private static void publishByHttp(Http http, Data data) {
    var request = http.request("/publish/" + PlainCouchClient.escape(TOPIC));
    assertThat(http.send(request.POST(BodyPublishers.ofByteArray(data.bytes()))).status())
        .isEqualTo(202);
  }

  private static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(UTF_8));
  }
}

package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.OpenApiValidator;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Keys and commands, on a relay that is not the leader. */
class CommandsIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static Http http;

  @BeforeAll
  static void start() {
    site.startRelay();
    http = Http.start(site, site.cli());
    assertThat(http.get("/status").json().get("lead").asBoolean()).isFalse();
  }

  @Test
  void commandsReachTheLead() {
    var id = site.name("posts");

    assertThat(call("add", Site.spec(id)).at("/result/id").asText()).isEqualTo(id);
    assertThat(texts(site.config().get("listen"), "/id")).contains(id);
    assertThat(texts(call("list", json("{}")).at("/result/listeners"), "/id")).contains(id);
    assertThat(call("remove", json("{id: '%s'}", id)).at("/result/removed").asBoolean()).isTrue();
  }

  @Test
  void eachMethodsRequestAndResultMatchItsOwnSchemas() {
    var name = site.name("typed");
    var id = json("{id: '%s'}", name);
    var spec =
        json(
            """
            {id: '%1$s',
             queue: {queue: '%1$s', durable: true, arguments: {'x-max-length': 9}},
             exchange: [{exchange: '%1$s', type: 'topic', 'auto-delete': false}],
             binding: [{exchange: '%1$s', 'routing-key': 'a.*'}],
             command: {feed: ['a'], filter: 'n>1', where: 'body.n > 1', drop: ['body.card'],
                       document: {n: 1}, body: 'none', dedupe: false}}
            """,
            name);

    assertTyped("Check", spec);
    assertTyped("Add", spec);
    assertTyped("Pause", id);
    assertTyped("List", json("{}"));
    assertTyped("Status", json("{}"));
    assertTyped("Resume", id);
    assertTyped("Remove", id);
    for (var bad : json("[{bindnig: []}, {binding: [{}]}, {queue: {durable: 'yes'}}]")) {
      assertThat(OpenApiValidator.by(http).violations("RpcRequest", Rpc.request("add", bad)))
          .isNotEmpty();
    }
  }

  private static void assertTyped(String schema, JsonNode params) {
    var method = schema.toLowerCase(Locale.ROOT);
    var api = OpenApiValidator.by(http);
    assertThat(api.violations("RpcRequest", Rpc.request(method, params))).isEmpty();
    var reply = call(method, params);
    assertThat(api.violations(schema + "Result", reply.path("result"))).as("%s", reply).isEmpty();
  }

  @Test
  void theSchemaOfAMessagesPropertiesHasThemAllAndNoOther() {
    var all =
        new BasicProperties(
            "text/plain",
            "utf-8",
            Map.of("n", 1),
            2,
            3,
            "c",
            "r",
            "60000",
            "m",
            Date.from(Instant.EPOCH),
            "t",
            "guest",
            "a",
            "cluster");
    site.amqp().publish(site.listen("all"), new Amqp.Message("typed", all, new byte[0]));
    site.awaitFeed("typed", 1);
    var stored = http.get("/feeds/typed").json().at("/messages/0/properties");
    var api = OpenApiValidator.by(http);

    assertThat(api.violations("MessageProperties", stored)).isEmpty();
    assertThat(api.description().at("/components/schemas/MessageProperties/properties"))
        .hasSize(stored.size());
  }

  @Test
  void aBatchGetsAllItsRepliesThoughEachRelayAnswersStatus() {
    var batch = json("[{id: 1, method: 'status'}, {id: 2, method: 'list'}, {method: 'list'}]");

    for (int i = 0; i < 10; i++) {
      assertThat(texts(http.post("/rpc", batch.toString()).json(), "/id"))
          .containsExactly("1", "2");
    }
  }

  @Test
  void statusIsTheLeadsThoughThisRelayCouldAnswer() {
    for (int i = 0; i < 10; i++) {
      assertThat(call("status", json("{}")).at("/result/lead").asBoolean()).isTrue();
    }
    assertThat(http.post("/rpc", "[1]").json()).hasSize(1);
  }

  @Test
  void aNotificationTakesEffectAndGetsNoBody() {
    var id = site.name("notified");
    var notification = json("{jsonrpc: '2.0', method: 'add', params: %s}", Site.spec(id));

    assertThat(http.post("/rpc", notification.toString()).status()).isEqualTo(204);
    assertThat(texts(site.rpc().list(), "/id")).contains(id);
  }

  @Test
  void aBadCommandGetsItsCause() {
    assertThat(http.post("/rpc", "{\"method\": ").error()).startsWith("400 not valid JSON at line");
    assertThat(call("nothing", json("{}")).at("/error/code").asInt()).isEqualTo(-32601);
    assertThat(call("add", json("{bindnig: 1}")).at("/error/message").asText()).contains("bindnig");
    assertThat(http.post("/rpc", "[]").json().at("/error/code").asInt()).isEqualTo(-32600);
  }

  @Test
  void everyDescribedOperationExistsAndAsksForItsRightAndNoKeyIsLogged() {
    var paths = http.get("/openapi.json").json().get("paths");
    assertThat(paths.has("/feeds/{feed}")).isTrue();

    paths.forEachEntry(
        (path, item) ->
            item.propertyStream()
                .filter(entry -> entry.getValue().has("responses"))
                .forEach(entry -> check(entry.getKey(), path, entry.getValue())));

    assertThat(site.logs()).doesNotContain(Http.KEY, "only-read", "only-admin", "a-wrong-key");
  }

  private static void check(String method, String path, JsonNode operation) {
    var right = operation.path("x-right").asText();
    if (right.isEmpty()) {
      assertThat(status(null, method, path)).as(path).isEqualTo(200);
      return;
    }
    assertThat(status(null, method, path)).as(path).isEqualTo(401);
    assertThat(status("a-wrong-key", method, path)).as(path).isEqualTo(401);
    for (var other : List.of("read", "publish", "subscribe", "admin")) {
      if (!other.equals(right)) {
        assertThat(status("only-" + other, method, path)).as(path).isEqualTo(403);
      }
    }
  }

  private static int status(String key, String method, String path) {
    var client = http.withKey(key);
    var request = client.request(path.replaceAll("\\{[^}]*}", "app.js"));
    return client
        .send(request.method(method.toUpperCase(Locale.ROOT), BodyPublishers.ofString("{}")))
        .status();
  }

  private static JsonNode call(String method, JsonNode params) {
    return http.withKey("only-admin").post("/rpc", Rpc.request(method, params).toString()).json();
  }
}

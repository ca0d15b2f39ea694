package io.amqprelay.e2e.listeners;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Rpc;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A listener gets what its spec says, or there is a warning. */
class DeafListenerIT {
  @RegisterExtension static final Fixture site = new Fixture();

  private static final String HASH = "x-consistent-hash";

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  @ParameterizedTest
  @CsvSource({
    "direct, true, very key \"#\"",
    "direct, false, very key",
    "headers, true, no header"
  })
  void addAndStatusWarnByTheExchangesRealType(String type, boolean durable, String warning) {
    var id = site.name(type + durable);
    site.amqp().onChannel(channel -> channel.exchangeDeclare(id, type, durable));

    var added = site.rpc().add(spec(id));

    assertThat(warnings(added)).singleElement().asString().contains(type + " exchange", warning);
    assertThat(warnings(site.rpc().status(id))).isEqualTo(warnings(added));
    assertThat(added.get("created"))
        .isEqualTo(json("[{kind: 'queue', name: 'amqp-relay.%s'}]", id));
  }

  @Test
  void aTopicExchangeWithOtherSettingsGetsNoWarning() {
    var id = site.name("transient");
    site.amqp().onChannel(channel -> channel.exchangeDeclare(id, "topic", false));

    assertThat(warnings(site.rpc().add(spec(id)))).isEmpty();
  }

  @Test
  void theCommandLineSaysWhatItCreatedAndShowsEachWarning() {
    var id = site.name("ordres");

    var added = site.cli().run("add", id, "--exchange", id, "--bind", "user.* ").ok();

    assertThat(added.err()).contains("created the topic exchange " + id, "stray space");
    assertThat(site.cli().run("status").ok().out())
        .contains("warning: " + id + ": the routing key \"user.* \" has a stray space");
  }

  @Test
  void aDryRunOfAWholeRequestWarnsWithNoServer() {
    var request = Rpc.request("add", json("{exchange: 'e', command: {filter: 'kind==post'}}"));

    var result =
        Cli.bare()
            .runWithInput(request.toString().getBytes(UTF_8), "add", "--json", "-", "--dry-run");

    assertThat(result.json().at("/command/filter").asText()).isEqualTo("kind==post");
    assertThat(result.err()).contains("no binding to the exchange e", "write one =");
  }

  @Test
  void bothListenersOfOneQueueAreWarnedUntilOneGoes() {
    var first = site.name("first");
    var second = site.name("second");
    site.rpc().add(spec(first).put("queue", first));

    var added = site.rpc().add(spec(second).put("queue", first));

    assertThat(warnings(added)).singleElement().asString().contains(first + " reads the queue");
    assertThat(warnings(site.rpc().status(first))).singleElement().asString().contains(second);
    site.rpc().remove(second);
    assertThat(warnings(site.rpc().status(first))).isEmpty();
  }

  @Test
  void statusPointsOutAFilterThatHasDroppedAllSinceItWasSet() {
    var id = site.listen("filtered");
    site.amqp().publish(id, id, "{\"kind\": \"post\"}");
    await().until(() -> site.rpc().status(id).get("stored").intValue() == 1);

    site.rpc().add(spec(id).set("command", json("{filter: 'knid=post'}")));
    site.amqp().publish(id, id, "{\"kind\": \"post\"}");

    await()
        .untilAsserted(
            () ->
                assertThat(warnings(site.rpc().status(id)))
                    .singleElement()
                    .asString()
                    .contains("filtered out every message that it got (1)"));
    site.amqp().publish(id, id, "{\"knid\": \"post\"}");
    await().until(() -> warnings(site.rpc().status(id)).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNewWeightOnAConsistentHashExchangeGetsEveryMessage(boolean autoDelete) {
    var id = site.name("ring" + autoDelete);
    site.rpc().add(onRing(id, "1", autoDelete));

    site.rpc().add(onRing(id, "10", autoDelete));

    assertStoresAll(id);
  }

  @Test
  void aNewWeightIsTheOneThatCounts() {
    var id = site.name("weighed");
    site.rpc().add(onRing(id, "1", false));
    site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, false, null));
    site.amqp().onChannel(channel -> channel.queueBind(id, id, "1"));

    site.rpc().add(onRing(id, "100", false));

    site.amqp().publish(id, 200, n -> Message.of("key" + n, "hello"));
    assertThat(site.amqp().depth(id)).isLessThan(20);
  }

  @Test
  void aFailedOverwriteLeavesTheQueueOnTheRing() {
    var id = site.name("undone");
    site.rpc().add(onRing(id, "1", false));
    var failing = onRing(id, "10", false);
    failing.withArrayProperty("binding").addObject().put("exchange", id).put("routing-key", "x");

    assertThat(site.rpc().error("add", failing).get("message").asText()).contains("integer");

    assertStoresAll(id);
  }

  @Test
  void correctingANameThatTheBrokerHadCorrectedKeepsTheBinding() {
    var id = site.name("crlf");
    site.rpc().add(spec(id).set("binding", json("{exchange: '%s\\r'}", id)));

    site.rpc().add(spec(id));

    assertStoresAll(id);
  }

  private static ObjectNode onRing(String id, String weight, boolean autoDelete) {
    return (ObjectNode)
        json(
            """
            {id: '%1$s', exchange: {exchange: '%1$s', type: '%2$s', 'auto-delete': %3$s},
             binding: [{exchange: '%1$s', 'routing-key': '%4$s'}]}
            """,
            id, HASH, autoDelete, weight);
  }

  private static void assertStoresAll(String id) {
    site.amqp().publish(id, 60, n -> Message.of("key" + n, "hello"));
    await().until(() -> site.rpc().status(id).get("stored").intValue(), stored -> stored == 60);
  }

  private static List<String> warnings(JsonNode result) {
    return texts(result.path("warnings"), "");
  }
}

package io.amqprelay.e2e.listeners;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What {@code check} and a dry run of {@code remove} say beforehand. */
class CheckIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void startRelay() {
    site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
    site.startRelay();
  }

  private static JsonNode check(JsonNode spec) {
    return site.rpc().call("check", spec);
  }

  private static String warningsOfCheckAndAdd(JsonNode spec) {
    var beforehand = check(spec).path("warnings");
    assertThat(site.rpc().add(spec).path("warnings")).isEqualTo(beforehand);
    return beforehand.toString();
  }

  private static JsonNode fate(String id) {
    return site.rpc().call("remove", json("{id: '%s', 'dry-run': true}", id)).path("leaves");
  }

  @Test
  void warnsOfASharedQueueAndOfAPause() {
    var queue = site.name("shared");
    site.rpc().add(json("{id: 'one', queue: '%s'}", queue));

    assertThat(warningsOfCheckAndAdd(json("{id: 'two', queue: '%s'}", queue)))
        .contains("the listener one reads the queue");
    site.rpc().call("pause", json("{id: 'two'}"));
    assertThat(warningsOfCheckAndAdd(json("{id: 'two', queue: '%s'}", queue)))
        .contains("stays paused");
    assertThat(fate("two").get("text").asText()).contains("the listener one reads it");
  }

  @Test
  void countsTheWaitingMessagesThatAChangeReaches() {
    var id = site.name("waiting");
    site.rpc().add(spec(id).set("command", json("{filter: 'n=1', drop: 'body.card'}")));
    site.rpc().call("pause", json("{id: '%s'}", id));
    site.amqp().publish(id, 37, n -> Message.of("key", "{}"));

    var moved = check(spec(id).put("queue", id).set("command", json("{filter: 'n=2'}")));
    assertThat(moved.path("warnings").toString()).doesNotContain("37");
    assertThat(moved.at("/leaves/fate").asText()).isEqualTo("drained");
    assertThat(moved.at("/replaces/listener/command/filter").asText()).isEqualTo("n=1");
    assertThat(warningsOfCheckAndAdd(spec(id).set("command", json("{filter: 'n=2'}"))))
        .contains("will judge 37 waiting messages", "will be stored with body.card");
  }

  @Test
  void saysWhenASpecReplacesOneByItsDerivedIdOrTheBuiltInListener() {
    var unnamed = spec(site.name("derived")).without("id");
    assertThat(check(unnamed).has("replaces")).isFalse();
    var id = site.rpc().add(unnamed).get("id").asText();
    assertThat(check(unnamed).at("/replaces/listener/id").asText()).isEqualTo(id);
    site.rpc().add(spec(site.name("edited")).put("id", id));
    assertThat(warningsOfCheckAndAdd(unnamed)).contains("replaces the listener " + id);

    var events = check(spec(site.name("mine")).put("id", "events").put("queue", site.name("mine")));
    assertThat(events.at("/replaces/built-in").asBoolean()).isTrue();
    assertThat(events.get("warnings").toString()).contains("replaces the built-in listener");
    assertThat(events.at("/leaves/fate").asText()).isEqualTo("drained");
  }

  private static String listenToTheirs(String word, boolean autoDelete, Map<String, Object> args) {
    var name = site.name(word);
    site.amqp().onChannel(channel -> channel.queueDeclare(name, true, false, autoDelete, args));
    site.rpc().add(json("{id: '%1$s', queue: '%1$s'}", name));
    return name;
  }

  @Test
  void theFateOfAQueueComesFromTheBrokerAndNotFromTheSpec() {
    var kept = listenToTheirs("kept", false, Map.of("x-queue-type", "quorum"));
    var brief = listenToTheirs("brief", true, Map.of());
    var expiring =
        listenToTheirs("expiring", false, Map.of("x-message-ttl", 9000, "x-expires", 600_000));

    assertThat(fate(kept).get("fate").asText()).isEqualTo("kept");
    assertThat(fate(expiring).get("fate").asText()).isEqualTo("expires");
    assertThat(fate("typo").isMissingNode()).isTrue();
    assertThat(site.cli().run("remove", brief, "--dry-run").ok().out()).contains("is auto-delete");
    var removal = site.cli().run("remove", brief).ok();
    assertThat(removal.out()).isEqualTo("removed " + brief + "\n");
    assertThat(removal.err()).contains("what waits in it is stored first");
  }
}

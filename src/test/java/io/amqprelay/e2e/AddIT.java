package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  @Test
  void repliesOnceTheListenerIsConsumingAndSaved() {
    var id = site.name("posts");
    var spec =
        json(
            """
        {id: '%1$s',
         queue: {queue: '%1$s', durable: true, arguments: {'x-queue-type': 'quorum'}},
         exchange: [{exchange: '%1$s', type: 'topic'}],
         binding: [{exchange: '%1$s', 'routing-key': 'user.*'}]}
        """,
            id);

    assertThat(site.rpc().add(spec))
        .isEqualTo(
            json(
                """
                {id: '%1$s', queue: '%1$s', created: [
                  {kind: 'exchange', name: '%1$s', type: 'topic'}, {kind: 'queue', name: '%1$s'}]}
                """,
                id));

    assertThat(site.amqp().consumers(id)).isOne();
    assertThat(texts(site.config().get("listen"), "/id")).containsOnlyOnce(id);
    assertThat(texts(site.rpc().list(), "/queue/queue")).containsOnlyOnce(id);
    site.amqp().publish(id, "unbound", "left out");
    site.amqp().publish(id, "user.alice", "hello");
    assertThat(texts(site.awaitFeed("user.alice", 1), "/body")).containsExactly("hello");
    var status =
        json(
            "{queue: '%s', state: 'running', stored: 1, repeated: 0, rejected: 0, backlog: 0, error: null}",
            id);
    await().untilAsserted(() -> Cases.assertHasFields(site.rpc().status(id), status));
  }

  @Test
  void declaresADurableQueueAndADurableTopicExchangeByDefault() {
    var id = site.name("defaults");

    site.rpc().add(spec(id).put("queue", id));

    // The broker refuses a declaration that differs from the first.
    site.amqp().onChannel(channel -> channel.exchangeDeclare(id, "topic", true));
    site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, false, null));
    site.amqp().publish(id, "any.key.at.all", "hello");
    assertThat(site.awaitFeed("any.key.at.all", 1)).hasSize(1);
  }

  @Test
  void bindsTheEmptyKeyOfADirectExchangeByDefault() {
    var id = site.name("direct");

    site.rpc().add(spec(id).set("exchange", json("{exchange: '%s', type: 'direct'}", id)));

    site.amqp().publish(id, "", "hello");
    assertThat(texts(site.awaitFeed("", 1), "/listener")).containsExactly(id);
  }

  @Test
  void theSameCommandWithNoIdMakesOneListener() {
    var spec = spec(site.name("twice")).without("id");

    var first = site.rpc().add(spec);
    var second = site.rpc().add(spec);
    var other = site.rpc().add(spec(site.name("other")).without("id"));

    var id = first.get("id").asText();
    assertThat(second).isEqualTo(((ObjectNode) first).without("created"));
    assertThat(first.get("queue").asText()).isEqualTo("amqp-relay." + id);
    assertThat(texts(site.rpc().list(), "/id")).containsOnlyOnce(id);
    assertThat(other.get("id").asText()).isNotEqualTo(id);
  }

  @Test
  void usesAnExistingQueueAndExchangeAsTheyAre() {
    var id = site.name("existing");
    site.amqp().onChannel(channel -> channel.exchangeDeclare(id, "fanout", false));
    site.amqp()
        .onChannel(
            channel -> channel.queueDeclare(id, true, false, false, Map.of("x-max-priority", 3)));
    Numbered.publish(site, "", id, 0, 5);

    site.rpc().add(spec(id).put("queue", id));

    Numbered.publish(site, id, id, 5, 10);
    Numbered.assertFeed(site, id, 10);
  }

  @Test
  void refusesArgumentsThatContradictAnExistingQueue() {
    var id = site.name("contradicted");
    site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, false, null));

    var error =
        site.rpc()
            .error(
                "add",
                json("{id: '%1$s', queue: {queue: '%1$s', arguments: {'x-max-length': 5}}}", id));

    assertThat(error.get("code").intValue()).isEqualTo(-32000);
    assertThat(error.get("message").asText()).contains("x-max-length");
    assertThat(texts(site.rpc().list(), "/id")).doesNotContain(id);
    assertThat(site.amqp().consumers(id)).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "durable: false",
        "exclusive: true",
        "'auto-delete': true",
        "arguments: {'x-message-ttl': 1000}",
        "arguments: {'x-max-length': 10}"
      })
  void warnsOfAQueueThatMayDropMessages(String setting) {
    var queue = site.name(setting.replaceAll("\\W", ""));

    var result = site.rpc().add(json("{queue: {queue: '%s', %s}}", queue, setting));

    assertThat(result.path("warnings")).isNotEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      queue: 'amqp-relay:mine'                         | queue
      queue: {durable: 'sometimes'}                    | queue.durable
      binding: [{exchange: 'a'}, {exchange: 'a', x: 1}] | binding[1].x
      command: {unheard: 1}                            | command
      """)
  void refusesABadSpecNamingTheKeyAndChangingNothing(String members, String key) {
    var id = site.name("refused");
    var before = site.settledConfig();

    var error = site.rpc().error("add", json("{id: '%s', %s}", id, members));

    assertThat(error.get("code").intValue()).isEqualTo(-32602);
    assertThat(error.get("message").asText()).contains(key);
    assertThat(site.config()).isEqualTo(before);
    assertThat(site.amqp().queueExists("amqp-relay." + id)).isFalse();
  }
}

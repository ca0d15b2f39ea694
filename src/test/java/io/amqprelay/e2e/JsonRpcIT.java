package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Rpc;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonRpcIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  static Stream<Named<JsonNode>> cases() throws IOException {
    return Cases.in("commands.json");
  }

  @ParameterizedTest
  @MethodSource("cases")
  void answersAsTheCaseSays(JsonNode example) {
    var before = site.settledConfig();

    var reply = site.rpc().send(example.get("send").asText());

    assertThat(reply.path("jsonrpc").asText()).isEqualTo("2.0");
    if (example.has("result")) {
      assertThat(reply.has("error")).as("%s", reply).isFalse();
      assertThat(reply.path("id").intValue()).isOne();
      Cases.assertHasFields(reply.get("result"), example.get("result"));
    } else {
      assertThat(reply.at("/error/code")).as("%s", reply).isEqualTo(example.get("error"));
      assertThat(reply.at("/error/message").asText())
          .isNotBlank()
          .contains(example.path("mentions").asText());
      assertThat(reply.has("id")).isTrue();
      assertThat(reply.toString()).doesNotContain("Exception", "java.", "\"result\"");
      assertThat(site.config()).isEqualTo(before);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"7", "-7", "9007199254740993", "1.5", "'7'", "'null'", "''", "null"})
  void repliesWithTheRequestsOwnId(String id) {
    var reply = site.rpc().send(json("{jsonrpc: '2.0', id: %s, method: 'list'}", id).toString());

    assertThat(reply.get("id")).isEqualTo(json("%s", id));
    assertThat(reply.at("/result/listeners").isArray()).isTrue();
  }

  @Test
  void runsABatchInOrderAndAnswersAllButItsNotifications() {
    var id = site.name("batched");
    var batch =
        json(
            """
        [{jsonrpc: '2.0', method: 'add', params: {id: '%1$s'}},
         {jsonrpc: '2.0', id: 'first', method: 'remove', params: {id: '%1$s'}},
         {jsonrpc: '2.0', method: 'unknown'},
         {jsonrpc: '2.0', id: 'unknown', method: 'unknown'},
         1,
         {jsonrpc: '2.0', id: 'second', method: 'remove', params: {id: '%1$s'}}]
        """,
            id);

    var replies = site.rpc().send(batch.toString());

    assertThat(texts(replies, "/id")).containsExactly("first", "unknown", "null", "second");
    assertThat(texts(replies, "/result/removed")).containsExactly("true", "", "", "false");
    assertThat(texts(replies, "/error/code")).containsExactly("", "-32601", "-32600", "");
  }

  @Test
  void carriesOutNotificationsAndNeverAnswersThem() {
    var id = site.name("notified");
    var bodies =
        Stream.of(
                json("{jsonrpc: '2.0', method: 'add', params: {id: '%s'}}", id),
                json("{jsonrpc: '2.0', method: 'add', params: {misspelt: 1}}"),
                json("{jsonrpc: '2.0', method: 'unknown'}"),
                json("[{jsonrpc: '2.0', method: 'list'}, {jsonrpc: '2.0', method: 'status'}]"),
                json("{jsonrpc: '2.0', id: 'last', method: 'list'}"))
            .map(JsonNode::toString)
            .toList();

    // Commands are handled in order, so an answer to any of the others would come first.
    var replies = site.rpc().replies(bodies, 1, Duration.ofSeconds(30));

    assertThat(texts(replies, "/id")).containsExactly("last");
    assertThat(texts(replies.get(0).at("/result/listeners"), "/id")).contains(id);
  }

  @Test
  void carriesOutAndLogsACommandWithNoReplyAddress() {
    var id = site.name("unanswered");

    site.amqp().publish(site.commandExchange(), "", Rpc.request("add", spec(id)).toString());
    site.amqp()
        .publish(site.commandExchange(), "", Rpc.request("add", json("{unheard: 1}")).toString());

    assertThat(texts(site.rpc().list(), "/id")).contains(id);
    await().untilAsserted(() -> assertThat(site.logs()).contains(id, "unheard"));
  }
}

package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.PlainCouchClient;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("JavaUtilDate") // The AMQP client takes timestamps as dates.
class StoredDocumentIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static String exchange;

  @BeforeAll
  static void listen() {
    site.startRelay();
    exchange = site.listen("posts");
  }

  static Stream<Named<JsonNode>> cases() throws IOException {
    return Cases.in("messages.json");
  }

  @ParameterizedTest
  @MethodSource("cases")
  void storesAsTheCaseSays(JsonNode example) {
    var document =
        store(example.get("name").asText(), Cases.properties(example), Cases.body(example));

    ObjectNode expected = example.get("expect").deepCopy();
    Cases.assertHasFields(document.path("properties"), expected.path("properties"));
    Cases.assertHasFields(document, expected.without("properties"));
  }

  @Test
  void saysWhereAndWhenAMessageCameFrom() {
    var before = Instant.now().minusMillis(1);

    var document = store("user.alice", Amqp.PERSISTENT, "hello".getBytes(UTF_8));

    Cases.assertHasFields(
        document,
        json(
            """
        {v: 2, feed: 'user.alice', listener: '%1$s', exchange: '%1$s', routing_key: 'user.alice',
         properties: {delivery_mode: 2}, format: 'text', body: 'hello'}
        """,
            exchange));
    assertThat(document.get("received").asText()).matches(".*T.*\\.\\d{3}Z");
    assertThat(Instant.parse(document.get("received").asText())).isBetween(before, Instant.now());
    assertThat(Instant.ofEpochMilli(document.get("seq").longValue() / 1000))
        .isBetween(before, Instant.now());
  }

  @Test
  void keepsEveryPropertyUnderItsSnakeCaseName() {
    var properties =
        new BasicProperties(
            "text/plain",
            "identity",
            Map.of("lang", "en"),
            2,
            5,
            "c",
            "r",
            "600000",
            "m",
            new Date(1_000_000),
            "t",
            "guest",
            "a",
            null);

    var document = store("properties", properties, new byte[0]);

    assertThat(document.get("properties"))
        .isEqualTo(
            json(
                """
        {content_type: 'text/plain', content_encoding: 'identity', headers: {lang: 'en'},
         delivery_mode: 2, priority: 5, correlation_id: 'c', reply_to: 'r', expiration: '600000',
         message_id: 'm', timestamp: 1000, type: 't', user_id: 'guest', app_id: 'a'}
        """));
  }

  @Test
  void turnsEachTypeOfHeaderIntoTheNearestJson() {
    Map<String, Object> headers =
        Map.of(
            "byte",
            (byte) -1,
            "short",
            (short) 300,
            "long",
            Long.MAX_VALUE,
            "float",
            1.5f,
            "double",
            0.1,
            "decimal",
            new BigDecimal("12.34"),
            "time",
            new Date(1_000_000),
            "bytes",
            new byte[] {-1, 0});

    var document =
        store("headers", new BasicProperties.Builder().headers(headers).build(), new byte[0]);

    assertThat(document.at("/properties/headers"))
        .isEqualTo(
            json(
                """
        {byte: -1, short: 300, long: 9223372036854775807, float: 1.5, double: 0.1, decimal: 12.34,
         time: 1000, bytes: {base64: '/wA='}}
        """));
  }

  @Test
  void attachesABodyOverFourMebibytes() {
    var body = new byte[4 * 1024 * 1024 + 1];
    new Random(1).nextBytes(body);

    var document = store("large", Amqp.PERSISTENT, body);

    assertThat(document.get("format").asText()).isEqualTo("attachment");
    assertThat(document.has("body")).isFalse();
    var path =
        site.messageDb() + "/" + PlainCouchClient.escape(document.get("_id").asText()) + "/body";
    assertThat(site.couch().bytes(path)).isEqualTo(body);
  }

  private static JsonNode store(String feed, BasicProperties properties, byte[] body) {
    site.amqp().publish(exchange, new Message(feed, properties, body));
    var documents = site.awaitFeed(feed, 1);
    assertThat(documents).hasSize(1);
    return documents.get(0);
  }
}

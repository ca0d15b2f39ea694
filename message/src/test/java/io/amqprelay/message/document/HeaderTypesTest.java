package io.amqprelay.message.document;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.impl.AMQImpl;
import com.rabbitmq.client.impl.LongStringHelper;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeaderTypesTest {
  @Test
  void plainHeadersAddNothingToTheDocument() throws IOException {
    Map<String, Object> headers =
        Map.of(
            "text", LongStringHelper.asLongString("é"),
            "nested", List.of(Map.of("n", 1, "big", 1L << 40, "ok", true, "half", 0.5)),
            "x-stream-offset", 7L);

    assertThat(stored(headers, "{}").has("header_types")).isFalse();
  }

  @Test
  void aTypeDoesNotChangeTheId() {
    assertThat(DocumentIds.fingerprint(message(Map.of("n", (short) 1))))
        .isEqualTo(DocumentIds.fingerprint(message(Map.of("n", 1))));
  }

  @Test
  void aDroppedHeaderLeavesNeitherItsNameNorItsType() throws IOException {
    Map<String, Object> headers =
        Map.of(
            "Secret", Map.of("pin", (short) 1),
            "list", List.of(1f, (byte) 2),
            "table", Map.of("key", new byte[] {-1}));
    String command =
        "{'drop': ['properties.headers.secret', 'properties.headers.list[0]', 'properties.headers.table.key']}";
    JsonNode rest = json("{'list': {'1': 'int8'}}");

    assertThat(stored(headers, command).get("header_types")).isEqualTo(rest);
    var rejected = new Rejection(convert(headers, command).kept(), "db", "refused").document();
    assertThat(Json.MAPPER.readTree(rejected.json()).get("header_types")).isEqualTo(rest);
  }

  /** RabbitMQ 4 takes none of these, so no test with a broker can have them. */
  @Test
  void numbersThatJsonLacksComeBack() throws IOException {
    Map<String, Object> headers = Map.of("a", Float.NaN, "b", Double.NEGATIVE_INFINITY);

    assertThat(restored(stored(headers, "{}")).getHeaders()).isEqualTo(headers);
  }

  @Test
  void aTimestampInNanosecondsComesBack() throws IOException {
    JsonNode document =
        json(
            "{'format': 'text', 'body': '', 'header_types': {'at': 'timestamp'},"
                + " 'properties': {'headers': {'at': 1798192800123456789}, 'timestamp': 1798192800123456789}}");

    assertThat(AmqpProperties.toJson(restored(document))).isEqualTo(document.get("properties"));
  }

  @Test
  void aTableThatTheClientCouldNotParseComesBackAsItWas() throws IOException {
    byte[] table = HexFormat.of().parseHex("01614cffffffffffffffff");
    ObjectNode headers = Json.object();
    headers.putObject("amqp-relay-unreadable-headers").put("base64", table);

    assertThat(HeaderTable.encode(json(headers.toString()), Json.object())).isEqualTo(table);
  }

  private static BasicProperties restored(JsonNode document) throws IOException {
    var frame =
        RestoredMessage.of(document, null, queue -> true)
            .properties(Json.object(), true)
            .toFrame(1, 0);
    return (BasicProperties) AMQImpl.readContentHeaderFrom(frame.getInputStream());
  }

  private static JsonNode stored(Map<String, Object> headers, String command) throws IOException {
    return Json.MAPPER.readTree(convert(headers, command).document().json());
  }

  private static Conversion.Ready convert(Map<String, Object> headers, String command)
      throws IOException {
    var received = new ReceivedMessage("id", 1, "posts", message(headers));
    return (Conversion.Ready) Conversion.of(received, ListenCommand.read(json(command), "command"));
  }

  private static AmqpMessage message(Map<String, Object> headers) {
    var properties = new BasicProperties.Builder().headers(headers).build();
    return AmqpMessage.of(new Envelope(1, false, "e", "k"), properties, new byte[0]);
  }

  private static JsonNode json(String text) throws IOException {
    return Json.MAPPER.readTree(text.replace('\'', '"'));
  }
}

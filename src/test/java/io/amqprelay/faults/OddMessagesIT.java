package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.impl.ContentHeaderPropertyWriter;
import com.rabbitmq.client.impl.LongStringHelper;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Messages that crash other consumers on every redelivery. */
@Tag("slow")
class OddMessagesIT extends BehindProxies {
  private Posts posts;

  @BeforeEach
  void start() {
    startRelay();
    posts = listen("posts");
  }

  @Test
  void headersOfEveryAmqpTypeAreStored() {
    // A type's letter and its value in hex. The Java client cannot write the unsigned ones.
    var values = new LinkedHashMap<String, String>();
    values.put("t01", "true");
    values.put("bff", "-1");
    values.put("Bff", "255");
    values.put("sffff", "-1");
    values.put("uffff", "65535");
    values.put("Iffffffff", "-1");
    values.put("iffffffff", "4294967295");
    values.put("l7fffffffffffffff", "9223372036854775807");
    values.put("f3fc00000", "1.5");
    values.put("D0200003039", "123.45");
    values.put("S00000002ff00", "{base64: '/wA='}");
    values.put("x00000002ff00", "{base64: '/wA='}");
    values.put("A00000003567401", "[null, true]");
    values.put("F00000003015f56", "{_: null}");
    values.put("V", "null");
    values.keySet().forEach(value -> posts.sendAlso(withHeader(value)));

    assertThat(storedWithoutProblems(values.size()))
        .extracting(document -> document.at("/properties/headers/h"))
        .isEqualTo(values.values().stream().map(value -> json("%s", value)).toList());
  }

  @Test
  void headersThatJsonOrCouchDbCannotHoldStopNothing() {
    // RabbitMQ 4 disconnects a publisher of NaN or an infinity, so a unit test has those.
    var values = List.of("T7fffffffffffffff", "Dff7fffffff", tooDeep());
    values.forEach(value -> posts.sendAlso(withHeader(value)));
    posts.send(1);
    posts.awaitOnceInOrder();
    assertThat(posts.documents()).hasSize(values.size() + 1);
    assertThat(
            posts.documents().get(2).at("/properties/headers").has("amqp-relay-unreadable-headers"))
        .isTrue();
  }

  @Test
  void equalMessagesWithUnreadableHeadersKeepTheirOffsetsInAStream() {
    var stream = listenWithArguments("stream", "{'x-queue-type': 'stream'}");
    // A stream keeps a list only in a header whose name starts with "x-".
    var message = withHeader("x-h", tooDeep());

    stream.sendAlso(message);
    stream.sendAlso(message);
    stream.send(1);

    stream.awaitOnceInOrder();
    assertThat(stream.documents())
        .filteredOn(it -> it.at("/properties/headers").has("amqp-relay-unreadable-headers"))
        .hasSize(2);
  }

  @Test
  void aBodyThatIsNotWhatItClaimsKeepsItsBytes() {
    var bytes = HexFormat.of().parseHex("1f8bff80c3");
    var claims =
        List.of(
            new BasicProperties.Builder().contentType("application/json"),
            new BasicProperties.Builder().contentType("text/plain; charset=UTF-16"),
            new BasicProperties.Builder().contentType("text/plain; charset=no such thing"),
            new BasicProperties.Builder().contentType(";charset=\""),
            new BasicProperties.Builder().contentEncoding("gzip"),
            new BasicProperties.Builder().contentEncoding("deflate"));
    claims.forEach(claim -> posts.sendAlso(new Message("post", claim.build(), bytes)));
    assertThat(JsonNodes.texts(storedWithoutProblems(claims.size()), "/body"))
        .containsOnly(Base64.getEncoder().encodeToString(bytes));
  }

  @Test
  void aMessageIdOfAnyCharactersIsStoredOnceHoweverOftenItArrives() {
    var ids = List.of("a+b", "a b", "a/b", "a%20b", "_design/x", "..", "?#é\0", "x".repeat(255));
    for (int times = 0; times < 2; times++) {
      ids.forEach(id -> posts.sendAlso(Message.of("post", "text").withId(id)));
    }
    assertThat(JsonNodes.texts(storedWithoutProblems(ids.size()), "/properties/message_id"))
        .isEqualTo(ids);
    assertThat(posts.status().get("repeated").asInt()).isEqualTo(ids.size());
  }

  /** The documents of what was sent, once a plain message behind it is stored too. */
  private List<JsonNode> storedWithoutProblems(int count) {
    posts.send(1);
    posts.awaitOnceInOrder();
    assertThat(problems()).isEmpty();
    assertThat(posts.documents()).hasSize(count + 1);
    return posts.documents().subList(0, count);
  }

  /** Lists within lists, deeper than the client reads. */
  private static String tooDeep() {
    var deep = "V";
    for (int level = 0; level < 1_500; level++) {
      deep =
          "A%08x%02x%s".formatted(deep.length() / 2 + 1, (int) deep.charAt(0), deep.substring(1));
    }
    return deep;
  }

  private static Message withHeader(String value) {
    return withHeader("h", value);
  }

  private static Message withHeader(String name, String value) {
    var key = HexFormat.of().formatHex(name.getBytes(UTF_8));
    var entry =
        "%02x%s%02x%s".formatted(name.length(), key, (int) value.charAt(0), value.substring(1));
    return new Message("post", new RawHeaders(HexFormat.of().parseHex(entry)), new byte[0]);
  }

  /** Properties that consist of one header table, sent byte for byte. */
  private static final class RawHeaders extends BasicProperties {
    private static final int PROPERTIES = 14;
    private static final int HEADERS = 2;

    private final byte[] table;

    RawHeaders(byte[] table) {
      this.table = table;
    }

    @Override
    public void writePropertiesTo(ContentHeaderPropertyWriter writer) throws IOException {
      for (int property = 0; property < PROPERTIES; property++) {
        writer.writePresence(property == HEADERS);
      }
      writer.finishPresence();
      // On the wire a table is a length and its bytes, as a long string is.
      writer.writeLongstr(LongStringHelper.asLongString(table));
    }
  }
}

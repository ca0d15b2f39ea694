package io.amqprelay.gateways.simplepubsub;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.JsonValues;
import io.amqprelay.gateways.tcp.Request;
import io.amqprelay.gateways.tcp.Streams;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class LineCodecTest {
  private static final String SESSION =
      """
      \uFEFF{"sub": "café.*"}\r
      \r
      {"pub": {"msg": "grüß 😀\\n", "chan": "#"}}
      {"id": [7], "pub": {"chan": "c", "extra": {}, "msg": {"n": 1.10, "chan": "x"}}}\r
      {"pub":{"msg":null,"chan":"c"}}
      {"pub":{"msg":{"base64":"gAT/AA=="},"chan":"c"}}
      {"pub":{"msg":1,"chan":"simplepubsub"}}
      {"sub":"simplepubsub"}
      {"unsub": "caf\\u00e9.*"}\r
      """;

  private final LineCodec codec = new LineCodec();

  @Test
  void aSessionReadsTheSameWhereverItIsSplit() {
    byte[] bytes = SESSION.getBytes(UTF_8);
    for (int split = 0; split <= bytes.length; split++) {
      assertThat(Streams.read(codec, bytes, split))
          .containsExactly(
              "Subscribe[topic=café.*]",
              "Nothing[]",
              "# text grüß 😀\n",
              "c json {\"n\": 1.10, \"chan\": \"x\"}",
              "c json null",
              "c bytes 8004ff00",
              "Refused[cause=only the server publishes to simplepubsub]",
              "Nothing[]",
              "Unsubscribe[topic=café.*]");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hello                       | a line is not JSON, near character 5
          {"sub":"a"                  | a line is not JSON, near character 10
          {"sub":"a"}{"sub":"b"}      | a line goes on after its JSON value
          ["sub","a"]                 | a line must be an object with sub, unsub or pub
          {"subscribe":"a"}           | a line must be an object with sub, unsub or pub
          {"sub":"a","unsub":"a"}     | a line has more than one of sub, unsub and pub
          {"sub":null}                | sub must be a string or a number
          {"pub":{"msg":NaN}}         | a line is not JSON, near character 17
          {"sub":""}                  | a topic must have 1 to 255 bytes
          {"unsub":"\\ud83d"}         | a topic must not hold half of a surrogate pair
          {"pub":{"msg":1,"chan":[]}} | chan must be a string or a number
          {"sub":"é"}                 | a line is not UTF-8
          """)
  void aMalformedLineIsRefusedWithItsCause(String line, String cause) {
    assertThat(Streams.read(codec, (line + "\r\n").getBytes(ISO_8859_1)))
        .containsExactly("bad: " + cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"sub":5}                     | SubscribeUnquoted[topic=5]
          {"sub":true}                  | SubscribeUnquoted[topic=true]
          {"unsub":-1.5}                | Unsubscribe[topic=-1.5]
          {"pub":{"msg":"a","chan":5}}  | 5 text a
          {"pub":{"chan":"a"}}          | a json null
          {"pub":{"msg":1}}             | Refused[cause=pub must be an object with chan]
          {"pub":{"msg":1,"chan":null}} | Refused[cause=pub must be an object with chan]
          {"pub":"a"}                   | Refused[cause=pub must be an object with chan]
          {"pub":[1]}                   | Refused[cause=pub must be an object with chan]
          """)
  void whatTheProtocolsOwnServerTakesEndsNoConnection(String line, String request) {
    assertThat(Streams.read(codec, line + "\r\n")).containsExactly(request);
  }

  @Test
  void nestingIsLimited() {
    assertThat(Streams.read(codec, "{\"pub\":{\"msg\":" + "[".repeat(100_000) + "\n"))
        .containsExactly("bad: a line nests deeper than 1000 levels");
  }

  @Test
  void aLineHasOneMebibyteInEitherDirection() {
    String text = "x".repeat((1 << 20) - "{'pub':{'msg':'','chan':'c'}}".length());
    byte[] longest = ("{\"pub\":{\"msg\":\"" + text + "\",\"chan\":\"c\"}}\r\n").getBytes(UTF_8);
    assertThat(Streams.read(codec, longest, longest.length - 1)).containsExactly("c text " + text);
    assertThat(codec.encode(Message.text("c", text))).contains(longest);

    assertThat(codec.encode(Message.text("c", text + "x"))).isEmpty();
    for (String end : new String[] {" \n", " \r\n", "  "}) {
      assertThat(Streams.read(codec, " ".repeat(1 << 20) + end))
          .containsExactly("bad: a line is longer than 1 MiB");
    }
  }

  @Property(seed = "9912", tries = 500)
  void subscribersReceiveTheObjectThatWasPublished(
      @ForAll("topics") String channel, @ForAll("json") JsonNode msg) throws IOException {
    var sent = Json.object();
    sent.putObject("pub").put("chan", channel).set("msg", msg);

    var request = (Request.Publish) codec.decode(Json.bytes(sent));
    String line = new String(codec.encode(request.message()).orElseThrow(), UTF_8);

    assertThat(line).matches("[^\r\n]+\r\n");
    assertThat(Json.MAPPER.readTree(line)).isEqualTo(sent);
    Streams.check(codec, (sent + "\n" + line).getBytes(UTF_8));
  }

  @Provide
  Arbitrary<String> topics() {
    return JsonValues.topics();
  }

  @Provide
  Arbitrary<JsonNode> json() {
    return JsonValues.json();
  }

  static Stream<byte[]> lines() {
    return Stream.concat(Stream.of(SESSION), SESSION.lines().map(line -> line + "\n"))
        .map(seed -> seed.getBytes(UTF_8));
  }

  /** The build runs the seeds; with {@code JAZZER_FUZZ=1} Jazzer mutates them. */
  @MethodSource("lines")
  @FuzzTest(maxDuration = "30s")
  void anyBytesAreRefusedOrComeBack(byte[] input) {
    Streams.check(codec, input);
  }
}

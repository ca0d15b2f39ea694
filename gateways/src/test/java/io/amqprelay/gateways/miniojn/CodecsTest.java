package io.amqprelay.gateways.miniojn;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.JsonData;
import io.amqprelay.gateways.tcp.JsonText;
import io.amqprelay.gateways.tcp.JsonValues;
import io.amqprelay.gateways.tcp.Request;
import io.amqprelay.gateways.tcp.Streams;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CodecsTest {
  private static final List<String> JSON_FRAMES =
      List.of(
          "0025[\"chat\", \"\\\"SUBSCRIBE\\\"\"]",
          "0024[\"chat\", \"\\\"hi there\\\"\"]",
          "0025[\"é.*\", \"{\\\"n\\\": 1.10}\"]",
          "0022[\"#\",\"\\\"\\\\u00e9\\\\n\\\"\"]");
  private static final List<String> BYTES_FRAMES =
      List.of("0016004chatSUBSCRIBE", "0009004é.*é", "0004001#", "0014001cSUBSCRIBE ");

  private final Codec json = new JsonCodec(new LengthPrefix(4));
  private final Codec bytes = new BytesCodec(new LengthPrefix(4));

  @Test
  void jsonFramesReadTheSameWhereverTheyAreSplit() {
    byte[] session = String.join("", JSON_FRAMES).getBytes(UTF_8);
    for (int split = 0; split <= session.length; split++) {
      assertThat(Streams.read(json, session, split))
          .containsExactly(
              "Subscribe[topic=chat]",
              "chat text hi there",
              "é.* json {\"n\": 1.10}",
              "# text é\n");
    }
  }

  @Test
  void bytesFramesReadTheSameWhereverTheyAreSplit() {
    byte[] session = String.join("", BYTES_FRAMES).getBytes(UTF_8);
    for (int split = 0; split <= session.length; split++) {
      assertThat(Streams.read(bytes, session, split))
          .containsExactly(
              "Subscribe[topic=chat]",
              "é.* bytes c3a9",
              "# bytes ",
              "c bytes 53554253435249424520");
    }
  }

  @Test
  void eventsAreWrittenAsTheProtocolSpellsThem() {
    assertThat(json.encode(Message.text("chat", "hi there")))
        .contains("0024[\"chat\", \"\\\"hi there\\\"\"]".getBytes(UTF_8));
    assertThat(new BytesCodec(new LengthPrefix(6)).encode(Message.text("é", "hi")))
        .contains("000007002éhi".getBytes(UTF_8));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JSON  | GET / HTTP/1.1     | a frame does not begin with 4 digits
          JSON  | +002[]             | a frame does not begin with 4 digits
          JSON  | 0000               | a frame is empty
          JSON  | 0002{}             | a frame must be an array of two strings, the topic and the data
          JSON  | 0007["a",1]        | a frame must be an array of two strings, the topic and the data
          JSON  | 0011["a","1",1]    | a frame must be an array of two strings, the topic and the data
          JSON  | 0010["a","hi"]     | a frame's data is not JSON, near character 2
          JSON  | 0008[[],"1"]       | a frame must be an array of two strings, the topic and the data
          JSON  | 0013["a","[INF]"]  | a frame's data is not JSON, near character 4
          JSON  | 0008["a",""]       | a frame's data is empty
          JSON  | 0008["","1"]       | a topic must have 1 to 255 bytes
          JSON  | 0009["é","1"]      | a frame is not UTF-8
          bytes | 000200             | a frame's topic does not begin with 3 digits
          bytes | 0005abcde          | a frame's topic does not begin with 3 digits
          bytes | 0005003ab          | a frame's topic is longer than the frame
          bytes | 0005000ab          | a topic must have 1 to 255 bytes
          bytes | 0005001éb          | a frame's topic is not UTF-8
          """)
  void aMalformedFrameIsRefusedWithItsCause(String encoding, String frame, String cause) {
    assertThat(Streams.read(encoding.equals("JSON") ? json : bytes, frame.getBytes(ISO_8859_1)))
        .containsExactly("bad: " + cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"NaN", "-Infinity", "{\"t\": [NaN, Infinity, 1e999], \"u\": \"INF\"}"})
  void pythonsNumbersComeBackAsTheyWereAndAreTextToOtherProtocols(String data) {
    String payload = "[\"t\", " + JsonText.quote(data) + "]";
    Message event = ((Request.Publish) json.decode(payload.getBytes(UTF_8))).message();

    assertThat(event.data()).asString(UTF_8).isEqualTo(data);
    assertThat(json.encode(event).orElseThrow()).asString(UTF_8).endsWith(payload);
    assertThat(JsonData.of(event)).isEqualTo(JsonText.quote(data));
    assertThat(JsonData.forPython(Message.text("t", data))).isEqualTo(JsonText.quote(data));
  }

  @ParameterizedTest
  @ValueSource(strings = {"5", "-0.5", "1e+22", "true", "null"})
  void aTopicNeedNotBeAString(String topic) {
    assertThat(json.decode(("[" + topic + ", \"\\\"SUBSCRIBE\\\"\"]").getBytes(UTF_8)))
        .isEqualTo(new Request.SubscribeUnquoted(topic));
    String payload = "[" + topic + ", \"1\"]";
    Message event = ((Request.Publish) json.decode(payload.getBytes(UTF_8))).message();

    assertThat(event.topic()).isEqualTo(topic);
    assertThat(json.encodeUnquoted(event).orElseThrow()).asString(UTF_8).endsWith(payload);
    assertThat(json.encodeUnquoted(Message.text(topic + "x", "1"))).isEmpty();
  }

  @Test
  void anOversizedFrameIsRefusedByItsLengthAlone() {
    var wide = new BytesCodec(new LengthPrefix(10));
    assertThat(Streams.read(wide, "0008388608")).isEmpty();
    assertThat(Streams.read(wide, "9999999999"))
        .containsExactly("bad: a frame of 9999999999 bytes is longer than 8388608");
  }

  @Test
  void anEventThatNoFrameCanCarryIsSkipped() {
    assertThat(bytes.encode(Message.of("t", new byte[9_995])).orElseThrow()).hasSize(4 + 9_999);
    assertThat(bytes.encode(Message.of("t", new byte[9_996]))).isEmpty();
    assertThat(json.encode(Message.text("t", "x".repeat(9_986))).orElseThrow()).hasSize(4 + 9_999);
    assertThat(json.encode(Message.text("t", "x".repeat(9_987)))).isEmpty();

    assertThat(bytes.encode(Message.text("t", "SUBSCRIBE"))).isEmpty();
    assertThat(json.encode(Message.text("t", "SUBSCRIBE"))).isEmpty();
    assertThat(json.encode(Message.json("t", new TextNode("SUBSCRIBE")))).isEmpty();
  }

  @Property(seed = "20801", tries = 500)
  void jsonSubscribersReceiveTheDataThatWasPublished(
      @ForAll("topics") String topic,
      @ForAll("values") JsonNode data,
      @ForAll @IntRange(min = 4, max = 10) int digits)
      throws IOException {
    var codec = new JsonCodec(new LengthPrefix(digits));
    var request =
        (Request.Publish) codec.decode(Json.bytes(Json.array().add(topic).add(data.toString())));

    byte[] frame = codec.encode(request.message()).orElseThrow();

    assertThat(Integer.parseInt(new String(frame, 0, digits, UTF_8)))
        .isEqualTo(frame.length - digits);
    JsonNode payload = Json.MAPPER.readTree(Arrays.copyOfRange(frame, digits, frame.length));
    assertThat(payload.get(0).textValue()).isEqualTo(topic);
    assertThat(Json.MAPPER.readTree(payload.get(1).textValue())).isEqualTo(data);
    Streams.check(codec, frame);
  }

  @Property(seed = "20802", tries = 500)
  void anyBytesCrossUnchanged(@ForAll("topics") String topic, @ForAll @Size(max = 40) byte[] data) {
    byte[] name = topic.getBytes(UTF_8);
    String header = "%04d%03d".formatted(3 + name.length + data.length, name.length);
    byte[] frame = Arrays.copyOf((header + topic).getBytes(UTF_8), 7 + name.length + data.length);
    System.arraycopy(data, 0, frame, 7 + name.length, data.length);

    assertThat(Streams.read(bytes, frame))
        .containsExactly(topic + " bytes " + HexFormat.of().formatHex(data));
    assertThat(bytes.encode(Message.of(topic, data))).contains(frame);
  }

  @Provide
  Arbitrary<String> topics() {
    return JsonValues.topics();
  }

  @Provide
  Arbitrary<JsonNode> values() {
    return JsonValues.json();
  }

  static Stream<byte[]> frames() {
    return Stream.concat(JSON_FRAMES.stream(), BYTES_FRAMES.stream())
        .flatMap(frame -> Stream.of(frame, frame.substring(4)))
        .map(seed -> seed.getBytes(UTF_8));
  }

  /**
   * The build runs the seeds; with {@code JAZZER_FUZZ=1} Jazzer mutates them. A mutation seldom
   * keeps a length right, so each input is also tried as a payload.
   */
  @MethodSource("frames")
  @FuzzTest(maxDuration = "30s")
  void anyBytesAreRefusedOrComeBack(byte[] input) {
    for (Codec codec : List.of(json, bytes)) {
      Streams.check(codec, input);
      new LengthPrefix(4).before(input).ifPresent(frame -> Streams.check(codec, frame));
    }
  }
}

package io.amqprelay.message.document;

import static io.amqprelay.message.body.BinaryBodies.amqp10;
import static io.amqprelay.message.body.BinaryBodies.msgpack;
import static io.amqprelay.message.body.BinaryBodies.order;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Bytes;
import io.amqprelay.message.body.BinaryBodies;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.CompressedBodies;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.DescriptorSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.AmqpSequence;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each format, packed or not, is stored, judged, redacted and given back alike. */
class BodyFormatsTest {
  private static final String CARD = "4111111111111111";
  private static final String PROTOBUF =
      ", 'protobuf': {'descriptors': 'shop.desc', 'type': '${properties.type}', 'sha256': '"
          + "0".repeat(64)
          + "'}";

  /** An order of alice's, paid with 1990 cents by the card, and the same without the card. */
  @SuppressWarnings("ArrayRecordComponent")
  record Sample(
      String name, String properties, String keys, byte[] body, byte[] redacted, String packing) {
    ObjectNode declared() {
      return packing.isEmpty()
          ? json(properties)
          : json(properties).put("content_encoding", packing);
    }

    byte[] sent() throws IOException {
      return packing.isEmpty() ? body : CompressedBodies.pack(packing, body);
    }

    Conversion convert(String command) throws IOException {
      return BodyFormatsTest.convert("{" + command + keys + "}", declared(), sent());
    }

    @Override
    public String toString() {
      return name + " " + packing;
    }
  }

  static List<Sample> samples() throws Exception {
    String text =
        "{\"user\": \"alice\", \"payments\": [{\"card_number\": \""
            + CARD
            + "\", \"cents\": 1990}]}";
    String rest = "{\"user\": \"alice\", \"payments\": [{\"cents\": 1990}]}";
    String nan = ", \"ratio\": NaN}";
    var value =
        Map.of("user", "alice", "payments", List.of(Map.of("card_number", CARD, "cents", 1990)));
    var valueLeft = Map.of("user", "alice", "payments", List.of(Map.of("cents", 1990)));
    var all = new ArrayList<Sample>();
    for (String packing : List.of("", "gzip", "deflate", "zip")) {
      all.add(new Sample("JSON", "{}", "", text.getBytes(UTF_8), rest.getBytes(UTF_8), packing));
      all.add(
          new Sample(
              "raw JSON",
              "{}",
              ", 'body': 'raw'",
              text.getBytes(UTF_8),
              rest.getBytes(UTF_8),
              packing));
      all.add(
          new Sample(
              "NaN",
              "{}",
              "",
              text.replaceAll("}$", nan).getBytes(UTF_8),
              rest.replaceAll("}$", nan).getBytes(UTF_8),
              packing));
      all.add(
          new Sample(
              "UTF-16",
              "{'content_type': 'text/json; charset=utf-16le'}",
              "",
              ("\ufeff" + text).getBytes(UTF_16LE),
              ("\ufeff" + rest).getBytes(UTF_16LE),
              packing));
      for (String keys : List.of("", ", 'body': 'raw'")) {
        all.add(
            new Sample(
                "MessagePack" + keys,
                "{'content_type': 'application/x-msgpack'}",
                keys,
                msgpack(value),
                msgpack(valueLeft),
                packing));
        all.add(
            new Sample(
                "JMS text" + keys,
                "{'type': 'amqp-1.0'}",
                keys,
                amqp10(new AmqpValue<>(text)),
                amqp10(new AmqpValue<>(rest)),
                packing));
      }
      all.add(
          new Sample(
              "AMQP 1.0 map",
              "{'type': 'amqp-1.0'}",
              "",
              amqp10(new AmqpValue<>(new TreeMap<>(value))),
              amqp10(new AmqpValue<>(new TreeMap<>(valueLeft))),
              packing));
      all.add(
          new Sample(
              "Protobuf",
              "{'type': 'shop.Order'}",
              PROTOBUF,
              order("user: 'alice' payments { card_number: '" + CARD + "' cents: 1990 }"),
              order("user: 'alice' payments { cents: 1990 }"),
              packing));
    }
    return all;
  }

  private static ObjectNode json(String text) {
    return (ObjectNode) Json.readCommand(text.replace('\'', '"').getBytes(UTF_8));
  }

  private static Conversion convert(String command, ObjectNode properties, byte[] body)
      throws IOException {
    var descriptors = new DescriptorSet(BinaryBodies.shopDescriptors(), "descriptors");
    var received =
        new ReceivedMessage("id", 1, "shop", new AmqpMessage("e", "k", properties, body));
    return Conversion.of(
        received, ListenCommand.read(json(command), "command"), sha256 -> descriptors);
  }

  private static NewDocument document(Conversion conversion) {
    return ((Conversion.Ready) conversion).document();
  }

  private static JsonNode stored(String command, String properties, byte[] body)
      throws IOException {
    return Json.read(document(convert(command, json(properties), body)).json());
  }

  @ParameterizedTest
  @MethodSource("samples")
  void templatesReadItAndItsBytesComeBack(Sample sample) throws IOException {
    var document = document(sample.convert("'feed': '${body.user}.${body.payments[0].cents}'"));
    var sent = StoredBody.of(document).sent();

    assertThat(Json.read(document.json()).get("feed").asText()).isEqualTo("alice.1990");
    assertThat(sent.bytes()).isEqualTo(sample.sent());
    assertThat(sent.exact()).isTrue();
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aConditionGivesTheSameVerdictAtReadingAsAtStoring(Sample sample) throws IOException {
    var document = document(sample.convert("'dedupe': true"));
    var expected =
        Map.of(
            "'filter': 'user=alice&payments[any].cents>1989'", Conversion.Ready.class,
            "'filter': 'user=bob'", Conversion.Filtered.class,
            "'filter': 'ratio>0'", Conversion.Filtered.class,
            "'where': 'body.payments[0].cents == 1990'", Conversion.Ready.class,
            "'where': 'body.user > 1'", Conversion.Refused.class);

    for (var condition : expected.entrySet()) {
      var verdict =
          ListenCommand.read(json("{" + condition.getKey() + "}"), "")
              .conditions()
              .judge(Json.read(document.json()), StoredBody.of(document)::text);

      assertThat(sample.convert(condition.getKey()))
          .as(condition.getKey())
          .isInstanceOf(condition.getValue());
      assertThat(
              verdict.matches()
                  ? Conversion.Ready.class
                  : verdict.failure() == null
                      ? Conversion.Filtered.class
                      : Conversion.Refused.class)
          .as(condition.getKey())
          .isEqualTo(condition.getValue());
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  void underDropTheRedactedBytesComeBackInTheirOwnFormat(Sample sample) throws IOException {
    for (String path : List.of("body.payments.card_number", "body..card_number")) {
      var document = document(sample.convert("'drop': '" + path + "'"));
      var sent = StoredBody.of(document).sent();

      assertThat(Body.of(sample.declared(), sent.bytes()).isPacked())
          .isEqualTo(!sample.packing().isEmpty());
      assertThat(Body.of(sample.declared(), sent.bytes()).content()).isEqualTo(sample.redacted());
      assertThat(sent.exact()).isTrue();
      assertThat(new String(document.json(), UTF_8)).doesNotContain(CARD, "card_number");
    }
    assertThat(StoredBody.of(document(sample.convert("'drop': 'body.absent'"))).sent().bytes())
        .isEqualTo(sample.sent());
  }

  @ParameterizedTest
  @MethodSource("samples")
  void afterAnEditTheValueIsSentAndIsNotCalledExact(Sample sample) throws IOException {
    var edited = (ObjectNode) Json.read(document(sample.convert("'dedupe': true")).json());
    edited.put("_rev", "2-a").put("format", "json").set("body", json("{'user': 'nobody'}"));
    StoredBody.keepSignOfEdit(edited);

    var sent = new StoredBody(edited.without("_rev"), Attachments.of(Map.of())).sent();

    assertThat(sent.exact()).isFalse();
    assertThat(Body.of(sent.properties(), sent.bytes()).text().string())
        .isEqualTo("{\"user\":\"nobody\"}");
  }

  @Test
  void aDocumentOfAnEarlierVersionIsExactOnlyWhereItCanBeKnown() {
    Function<String, Boolean> exact =
        fields ->
            new StoredBody(json("{'v': 1, " + fields + "}"), Attachments.of(Map.of()))
                .sent()
                .exact();

    assertThat(exact.apply("'format': 'text', 'body': 'hello'")).isTrue();
    assertThat(
            exact.apply("'format': 'json', 'body': [1.0], 'original': '[1.00000000000000000001]'"))
        .isTrue();
    assertThat(exact.apply("'format': 'json', 'body': [1]")).isFalse();
    assertThat(exact.apply("'format': 'text', 'body': 'hello', 'unpacked': true")).isFalse();
  }

  @Test
  void protobufHasTheSchemasNamesNumbersAndDefaults() throws Exception {
    var order = order("payments { card_number: 'x' cents: 9007199254740993 }");
    String command = "{'drop': 'body.payments.cardNumber'" + PROTOBUF + "}";

    assertThat(
            stored(
                    "{'dedupe': true" + PROTOBUF + "}",
                    "{'type': 'type.googleapis.com/shop.Order'}",
                    order)
                .get("body"))
        .isEqualTo(
            json(
                "{'user': '', 'payments': [{'card_number': 'x', 'cents': 9007199254740993}], 'paid': false}"));
    assertThat(stored(command, "{'type': 'Order'}", order).toString()).doesNotContain("\"x\"");
    assertThat(
            stored(command.replace(".cardNumber", "[0]"), "{'type': 'Order'}", order)
                .at("/body/payments"))
        .containsExactly(NullNode.getInstance());
    assertThat(
            stored(
                    command.replace(".cardNumber", "[0]"),
                    "{'type': 'Order'}",
                    order("payments { cents: 1 } payments { cents: 2 }"))
                .at("/body/payments/1/cents")
                .asInt())
        .isEqualTo(2);
  }

  @Test
  void protobufThatCannotBeReadIsSetAsideAndUnderDropKeptOutOfCouchDb() throws Exception {
    byte[] order = order("user: 'alice'");
    byte[] newerField = Bytes.concat(order, new byte[] {0x4a, 1, 'x'});
    String plain = "{'dedupe': true" + PROTOBUF + "}";
    String dropping = "{'drop': 'body..card_number'" + PROTOBUF + "}";

    assertThat(((Conversion.Refused) convert(plain, json("{'type': 'shop.Gone'}"), order)).reason())
        .contains("shop.desc has no message shop.Gone");
    assertThat(
            ((Conversion.Refused)
                    convert(plain, json("{'type': 'shop.Order'}"), Arrays.copyOf(order, 4)))
                .reason())
        .contains("it is no shop.Order");
    assertThat(
            StoredBody.of(document(convert(plain, json("{'type': 'shop.Order'}"), newerField)))
                .sent()
                .bytes())
        .isEqualTo(newerField);
    for (String properties : List.of("{}", "{'type': 'shop.Order'}")) {
      var refused = (Conversion.Refused) convert(dropping, json(properties), newerField);
      assertThat(refused.unredacted()).isEqualTo(newerField);
      assertThat(refused.kept().message().body()).isEmpty();
    }
  }

  @Test
  void amqp10ValuesAreReadOnlyWhereTheBrokerMarksThem() throws IOException {
    byte[] text = amqp10(new AmqpValue<>("hello"));
    byte[] sequences =
        amqp10(
            new AmqpSequence<>(List.of(1)),
            new AmqpSequence<>(List.of(UnsignedLong.valueOf(-1), Double.NaN)));

    assertThat(stored("{}", "{'type': 'amqp-1.0'}", text).get("body").asText()).isEqualTo("hello");
    assertThat(stored("{}", "{'type': 'amqp-1.0'}", sequences).get("body"))
        .hasToString("[1,18446744073709551615,\"NaN\"]");
    assertThat(stored("{}", "{}", text).get("format").asText()).isEqualTo("base64");
  }

  /** Among them are lengths of gigabytes, and nesting without end. */
  @Test
  void noBytesMakeAFormatFailOrLoseThem() throws Exception {
    List<Sample> samples = samples().stream().filter(it -> it.packing().isEmpty()).toList();
    Random random = new Random(18);
    for (int n = 0; n < 6_000; n++) {
      Sample sample = samples.get(n % samples.size());
      byte[] body = sample.body().clone();
      int from = random.nextInt(body.length);
      byte[] spoiled =
          switch (random.nextInt(4)) {
            case 0 -> Arrays.copyOf(body, from);
            case 1 ->
                Bytes.concat(
                    Arrays.copyOf(body, from),
                    new byte[] {(byte) random.nextInt(), 0x7f, -1, -1, -1, 0x7f, -1, -1, -1});
            case 2 ->
                Bytes.concat(
                    Arrays.copyOf(body, from),
                    Character.toString(random.nextInt(256)).repeat(20_000).getBytes(ISO_8859_1));
            default -> {
              body[from] = (byte) random.nextInt();
              yield body;
            }
          };
      var conversion =
          convert("{'drop': 'body.absent'" + sample.keys() + "}", sample.declared(), spoiled);

      byte[] kept =
          conversion instanceof Conversion.Refused refused
              ? refused.unredacted()
              : StoredBody.of(document(conversion)).sent().bytes();
      assertThat(kept).as("case %s, %s", n, sample).isEqualTo(spoiled);
    }
  }
}

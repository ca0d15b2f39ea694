package io.amqprelay.message.document;

import static io.amqprelay.message.body.CompressedBodies.pack;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import org.junit.jupiter.api.Test;

class ConversionTest {
  private static final ObjectReader EXACTLY =
      Json.MAPPER.reader().with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
  private static final List<String> CHARSETS =
      List.of("UTF-8", "ISO-8859-1", "UTF-16", "UTF-16LE", "UTF-32BE", "Shift_JIS", "CESU-8");

  private static Conversion convert(String command, ObjectNode properties, byte[] body) {
    var json = command.replace('\'', '"');
    return Conversion.of(
        new ReceivedMessage(
            "id", 1798192800123456L, "posts", new AmqpMessage("e", "k", properties, body)),
        ListenCommand.read(Json.readCommand(json.getBytes(UTF_8)), "command"));
  }

  private static NewDocument document(String command, ObjectNode properties, byte[] body) {
    return ((Conversion.Ready) convert(command, properties, body)).document();
  }

  private static JsonNode stored(String command, String body) throws IOException {
    return read(document(command, Json.object(), body.getBytes(UTF_8)));
  }

  private static JsonNode read(NewDocument document) throws IOException {
    assertThat(JsonFidelity.of(new String(document.json(), UTF_8))).isNotEqualTo(JsonFidelity.NONE);
    return EXACTLY.readTree(document.json());
  }

  @Test
  void aMessageBecomesTheDocumentThatTheManualShows() throws IOException {
    assertThat(stored("{}", "{\"_id\":1}").toString().replace('"', '\''))
        .isEqualTo(
            "{'_id':'id','v':2,'feed':'k','seq':1798192800123456,"
                + "'received':'2026-12-25T10:00:00.123Z','listener':'posts','exchange':'e',"
                + "'routing_key':'k','properties':{},'format':'json','body':{'_id':1}}");
  }

  @Property(seed = "20261225")
  void theContentCanAlwaysBeRecovered(
      @ForAll("bodies") byte[] content, @ForAll("labels") Label label) throws IOException {
    byte[] sent = label.send(content);

    var stored = read(document("{}", label.properties(), sent));

    byte[] expected = stored.has("unpacked") ? content : sent;
    assertThat(stored.has("unpacked")).isEqualTo(label.packs());
    String text = new String(expected, label.readAs());
    var body = stored.get("body");
    switch (stored.get("format").asText()) {
      case "base64" -> assertThat(body.binaryValue()).isEqualTo(expected);
      case "text" -> assertThat(body.textValue()).isEqualTo(text);
      default -> {
        assertThat(body).isEqualTo(EXACTLY.readTree(StrictText.withoutByteOrderMark(text)));
        assertThat(stored.path("original").asText(text)).isEqualTo(text);
      }
    }
  }

  @Property(seed = "20261230")
  void theSendersBytesComeBack(
      @ForAll("bodies") byte[] content, @ForAll("labels") Label label, @ForAll boolean raw)
      throws IOException {
    byte[] sent = label.send(content);

    var body =
        StoredBody.of(document(raw ? "{'body':'raw'}" : "{}", label.properties(), sent)).sent();

    assertThat(body.bytes()).isEqualTo(sent);
    assertThat(body.exact()).isTrue();
  }

  @Property(seed = "20261230")
  void aStoredBodyIsJudgedAsItsMessageWas(
      @ForAll("bodies") byte[] content, @ForAll("labels") Label label, @ForAll boolean raw)
      throws IOException {
    byte[] sent = label.send(content);
    var document = document(raw ? "{'body':'raw'}" : "{}", label.properties(), sent);

    for (String condition :
        List.of(
            "{\"filter\":\"a\"}", "{\"filter\":\"[0]=0.1%\"}", "{\"where\":\"size(body) > 1\"}")) {
      var conditions = ListenCommand.read(Json.read(condition.getBytes(UTF_8)), "").conditions();
      var atStoring = conditions.judge(Json.object(), Body.of(label.properties(), sent)::text);
      var atReading = conditions.judge(Json.object(), StoredBody.of(document)::text);

      assertThat(atReading.matches()).isEqualTo(atStoring.matches());
      assertThat(atReading.failure() == null).isEqualTo(atStoring.failure() == null);
    }
  }

  @Property(seed = "20261225")
  void aRawBodyGivesBackTheVeryBytes(
      @ForAll("bodies") byte[] content, @ForAll("labels") Label label) throws IOException {
    byte[] sent = label.send(content);

    var stored = read(document("{'body':'raw','feed':'${body.b}'}", label.properties(), sent));

    var body = stored.get("body");
    boolean text = stored.get("format").asText().equals("text");
    assertThat(text ? body.textValue().getBytes(UTF_8) : body.binaryValue()).isEqualTo(sent);
  }

  @Property(seed = "20261225")
  void templatesAndFiltersNeverMakeADocumentThatCouchDbRefuses(
      @ForAll("bodies") byte[] content, @ForAll("labels") Label label, @ForAll boolean filtered)
      throws IOException {
    var command =
        "{%s 'feed':'${body.a}','document':{'all':'${body}','a':['${body.a}','=${body[0]}']}}"
            .formatted(filtered ? "'filter':'a'," : "");

    var conversion = convert(command, label.properties(), label.send(content));

    if (conversion instanceof Conversion.Ready ready) {
      var stored = read(ready.document());
      if (stored.get("format").asText().equals("json")) {
        assertThat(stored.get("all")).isEqualTo(stored.get("body"));
      }
    } else if (!filtered) {
      assertThat(((Conversion.Refused) conversion).reason())
          .containsAnyOf("CouchDB cannot store", "a feed's name would have more than");
    }
  }

  @Test
  void aBodyThatTheFilterCannotJudgeIsRefusedWithTheCause() {
    Map.of(
            "{\n\"a\": 1,\n}".getBytes(UTF_8),
            "not JSON at line 3, column 1",
            new byte[0],
            "not JSON: it is empty",
            "\uFEFF{}".getBytes(UTF_16LE),
            "not JSON in UTF-8; the content type must name")
        .forEach(
            (body, cause) ->
                assertThat(
                        ((Conversion.Refused) convert("{'filter':'a'}", Json.object(), body))
                            .reason())
                    .contains(cause));
  }

  @Test
  void aTemplateSeesTextThatIsNotJsonAsAString() throws IOException {
    var command = "{'feed':'${body.a}','document':{'all':'${body}'}}";
    for (String text : List.of("", "42 apples", "{\"a\":1} and more", "\uFEFF\uFEFF{\"a\":1}")) {
      var stored = stored(command, text);
      assertThat(stored.get("all").textValue()).isEqualTo(text);
      assertThat(stored.get("feed").textValue()).isEqualTo("k");
    }
    assertThat(stored("{'feed':'n${body}'}", "42\n").get("feed").textValue()).isEqualTo("n42");
  }

  @Test
  void utf16IsReadOnlyWhereTheMessageSaysSo() throws IOException {
    byte[] body = "{\"a\":\"é\"}".getBytes(UTF_16LE);
    var labelled = Json.object().put("content_type", "text/json; charset=\"utf-16le\"");
    var command = "{'feed':'${body.a}'}";

    assertThat(read(document(command, labelled, body)).get("feed").asText()).isEqualTo("é");
    assertThat(read(document(command, Json.object(), body)).get("feed").asText()).isEqualTo("k");
  }

  @Test
  void aBodyOverFourMebibytesIsAnAttachment() throws IOException {
    byte[] over = filled(BodyFields.INLINE_BYTES + 1, 'x');

    assertThat(stored("{}", "x".repeat(BodyFields.INLINE_BYTES)).has("body")).isTrue();
    assertAttached(over, document("{}", Json.object(), over));
    assertAttached(over, document("{'body':'raw'}", Json.object(), over));
    var gzip = Json.object().put("content_encoding", "gzip");
    assertAttached(over, document("{}", gzip, pack("gzip", over)));
    assertThat(document("{'body':'none'}", Json.object(), over).attachments()).isEmpty();
  }

  @Test
  void aSmallerBodyIsAnAttachmentIfItsDocumentWouldBeTooLarge() throws IOException {
    byte[] escaped = filled(1_400_000, 1);
    byte[] keptTwice = ("{\"a\":1,\"a\":\"" + "x".repeat(4_000_000) + "\"}").getBytes(UTF_8);

    assertAttached(escaped, document("{}", Json.object(), escaped));
    assertAttached(keptTwice, document("{}", Json.object(), keptTwice));
  }

  @Test
  void decimalsAreSentAsShortAsTheyCameAndAttachedIfTheirOriginalDoesNotFit() throws IOException {
    String many = "1e9,".repeat(1_000_000);
    byte[] exact = ("[" + many + "0]").getBytes(UTF_8);
    byte[] rounded = ("[" + many + "0.12345678901234567890]").getBytes(UTF_8);

    assertThat(document("{}", Json.object(), exact).json().length).isLessThan(exact.length + 300);
    assertAttached(rounded, document("{}", Json.object(), rounded));
  }

  @Test
  void theReplacementCharacterIsTextLikeAnyOther() throws IOException {
    assertThat(stored("{}", "a\uFFFD").get("body").textValue()).isEqualTo("a\uFFFD");
  }

  @Property(seed = "20261225", tries = 200)
  void anyNumberInAHeaderCanBeRecovered(@ForAll("doubles") double sent) throws IOException {
    var properties = new BasicProperties.Builder().headers(Map.of("d", sent, "f", (float) sent));

    var stored = read(document("{}", AmqpProperties.toJson(properties.build()), new byte[0]));

    var headers = stored.at("/properties/headers");
    assertThat(Double.parseDouble(headers.get("d").asText())).isCloseTo(sent, within(0d));
    assertThat(Float.parseFloat(headers.get("f").asText())).isCloseTo((float) sent, within(0f));
  }

  @Provide
  Arbitrary<Double> doubles() {
    return Arbitraries.oneOf(
        Arbitraries.of(Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY),
        Arbitraries.longs()
            .withDistribution(RandomDistribution.uniform())
            .map(Double::longBitsToDouble));
  }

  private static byte[] filled(int size, int value) {
    byte[] bytes = new byte[size];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }

  private static void assertAttached(byte[] bytes, NewDocument document) throws IOException {
    assertThat(read(document).get("format").asText()).isEqualTo("attachment");
    assertThat(read(document).has("body")).isFalse();
    assertThat(Arrays.equals(document.attachments().get("body"), bytes)).isTrue();
  }

  /** What a publisher says of a body, rightly or not. */
  record Label(String type, String charset, String encoding, boolean honest) {
    ObjectNode properties() {
      return Json.object()
          .put("content_type", charset.isEmpty() ? type : type + "; charset=" + charset)
          .put("content_encoding", encoding);
    }

    boolean packs() {
      return honest && List.of("gzip", "deflate").contains(encoding);
    }

    byte[] send(byte[] content) throws IOException {
      return packs() ? pack(encoding, content) : content;
    }

    Charset readAs() {
      String name = charset.isEmpty() ? encoding : charset;
      return CHARSETS.contains(name) ? Charset.forName(name) : UTF_8;
    }
  }

  @Provide
  Arbitrary<Label> labels() {
    return Combinators.combine(
            Arbitraries.of("", "application/json", "text/plain", "Application/X+JSON", ";;"),
            Arbitraries.oneOf(Arbitraries.of("", "", "no-such"), Arbitraries.of(CHARSETS)),
            Arbitraries.of("", "gzip", "deflate", "binary", "ISO-8859-1", "?"),
            Arbitraries.of(true, false))
        .as(Label::new);
  }

  /** Any bytes; and JSON, whole or nearly, in some charset. */
  @Provide
  Arbitrary<byte[]> bodies() {
    var values =
        Arbitraries.of(
            "",
            "1",
            "1e999",
            "0.12345678901234567890",
            "null",
            "\"é\\u0000\"",
            "\"\\ud83d\"",
            "\"\ud83d\"",
            "\"" + "😀".repeat(4500) + "\"",
            "[1,{}]",
            "{\"a\":1,\"a\":2}",
            "words");
    var texts =
        Combinators.combine(
                Arbitraries.of("", "", "", " ", "\uFEFF", "\uFEFF\uFEFF"),
                Arbitraries.of("%s", "[%s]", "{\"a\":%s}", "{\"a\":%s"),
                values,
                Arbitraries.of("", "", "", "\r\n", "\u2003", " x", "\0"))
            .as((start, form, value, end) -> start + form.formatted(value) + end);
    var charsets = Arbitraries.oneOf(Arbitraries.just("UTF-8"), Arbitraries.of(CHARSETS));
    return Arbitraries.oneOf(
        Arbitraries.bytes().array(byte[].class).ofMaxSize(12),
        Arbitraries.of(new byte[] {0, 0, (byte) 0xd8, 0}, new byte[] {-19, -96, -128}),
        Combinators.combine(texts, charsets)
            .as((text, name) -> text.getBytes(Charset.forName(name))),
        texts.map(text -> text.getBytes(UTF_8)));
  }
}

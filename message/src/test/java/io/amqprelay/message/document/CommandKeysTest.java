package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.CompressedBodies;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@code where}, {@code drop}, a {@code dedupe} template and declared packings, in a conversion.
 */
class CommandKeysTest {
  private static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }

  private static ObjectNode json(String text) {
    return (ObjectNode) Json.readCommand(bytes(text));
  }

  private static ListenCommand command(String text) {
    return ListenCommand.read(json(text), "command");
  }

  private static Conversion convert(String command, ObjectNode properties, byte[] body) {
    var message = new AmqpMessage("e", "k", properties, body);
    return Conversion.of(new ReceivedMessage("by-time", 1, "posts", message), command(command));
  }

  private static Conversion convert(String command, String properties, String body) {
    return convert(command, json(properties), bytes(body));
  }

  private static JsonNode document(Conversion conversion) throws IOException {
    return Json.MAPPER.readTree(((Conversion.Ready) conversion).document().json());
  }

  private static String id(String command, String properties, String body) {
    return ((Conversion.Ready) convert(command, properties, body)).document().id();
  }

  private static String reason(Conversion conversion) {
    return ((Conversion.Refused) conversion).reason();
  }

  @Test
  void whereDropsWhatDoesNotMatchAndSetsAsideWhatItCannotJudge() {
    var command = "{'where': 'body.total > 100'}";
    assertThat(convert(command, "{}", "\uFEFF{'total': 250}")).isInstanceOf(Conversion.Ready.class);
    assertThat(convert(command, "{}", "{}")).isEqualTo(new Conversion.Filtered("where"));
    assertThat(reason(convert(command, "{}", "{'total': '250.00'}"))).contains("wrong type");
    assertThat(reason(convert(command, "{}", "{'total': 25"))).contains("not JSON");
    var latin = json("{'content_type': 'application/json; charset=ISO-8859-1'}");
    assertThat(
            convert("{'where': 'size(body.a) == 1'}", latin, "{\"a\": \"é\"}".getBytes(ISO_8859_1)))
        .isInstanceOf(Conversion.Ready.class);
    assertThat(convert("{'where': 'size(body) == 3'}", "{}", "123"))
        .isInstanceOf(Conversion.Ready.class);
  }

  @Test
  void conditionsSeeTheWholeMessageAndTemplatesDoNot() throws IOException {
    var command =
        "{'where': 'body.card.number == 4111', 'filter': 'card.number', 'drop': 'body.card.number',"
            + " 'document': {'card': '${body.card}'}}";
    var stored = document(convert(command, "{}", "{'card': {'number': 4111, 'kind': 'visa'}}"));
    assertThat(stored.get("card")).isEqualTo(json("{'kind': 'visa'}"));
    assertThat(stored.get("body")).isEqualTo(json("{'card': {'kind': 'visa'}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"pin=1234", "{'pin': 1234", "'{\\'pin\\': 1234}'", "{} {'pin': 1234}"})
  void aBodyThatCannotBeRedactedIsSetAsideWithItsBytesApart(String body) {
    var refused = (Conversion.Refused) convert("{'drop': 'body.pin'}", "{}", body);
    assertThat(refused.reason()).startsWith("drop cannot redact").doesNotContain("1234");
    assertThat(new Rejection(refused.kept(), "db", "").document().attachments()).isEmpty();
    assertThat(reason(Conversion.of(refused.kept(), ListenCommand.NONE))).contains("was not kept");
    var retried = Conversion.of(refused.kept().withBody(refused.unredacted()), ListenCommand.NONE);
    assertThat(StoredBody.of(((Conversion.Ready) retried).document()).sent().bytes())
        .isEqualTo(bytes(body));
  }

  @Test
  void rejectedMessagesWithOneDedupeKeyAreEachKept() {
    Function<String, String> rejectedId =
        body ->
            new Rejection(
                    ((Conversion.Ready) convert("{'dedupe': '${body.id}'}", "{}", body)).kept(),
                    "db",
                    "refused")
                .document()
                .id();

    assertThat(rejectedId.apply("{'id': 1, 'n': 1}"))
        .isEqualTo(rejectedId.apply("{'id': 1, 'n': 1}"))
        .isNotEqualTo(rejectedId.apply("{'id': 1, 'n': 2}"));
  }

  @Test
  void withNoBodyARejectedCopyHasNoneAndCanStillBeStored() throws IOException {
    var command = "{'body': 'none', 'filter': 'pin'}";
    var kept = ((Conversion.Ready) convert(command, "{}", "{'pin': 1234}")).kept();
    assertThat(new Rejection(kept, "db", "").document().attachments()).isEmpty();
    assertThat(document(Conversion.of(kept, command(command))).get("format").asText())
        .isEqualTo("none");
    assertThat(((Conversion.Refused) convert(command, "{}", "pin")).kept().message().body())
        .isEmpty();
  }

  @Test
  void aRedactedCopyIsNeverDiscardedForWhatWasDroppedFromIt() {
    var command = "{'where': 'body.pin > 1', 'drop': 'body.pin'}";
    var matched = ((Conversion.Ready) convert(command, "{}", "{'pin': 2}")).kept();
    assertThat(Conversion.of(matched, command(command))).isInstanceOf(Conversion.Ready.class);
    var unjudged = ((Conversion.Refused) convert(command, "{}", "{'pin': '2'}")).kept();
    assertThat(reason(Conversion.of(unjudged, command(command)))).contains("redacted copy");
  }

  @Test
  void aHeaderTableThatCouldNotBeParsedIsNotKept() throws IOException {
    var properties = "{'headers': {'amqp-relay-unreadable-headers': 'token 1234'}}";
    assertThat(document(convert("{'drop': 'properties.headers.token'}", properties, "")).toString())
        .doesNotContain("1234");
  }

  @Test
  void theDedupeTemplateAloneSaysWhichMessagesAreTheSame() {
    var byBody = "{'dedupe': '${body.id}'}";
    var first = id(byBody, "{'message_id': 'a'}", "{'id': 'e-1', 'try': 1}");
    assertThat(first)
        .isEqualTo("ke193d1d847d3b992adb4d192e9")
        .isEqualTo(id(byBody, "{'message_id': 'b'}", "{'try': 2, 'id': 'e-\\u0031'}"))
        .isNotEqualTo(id(byBody, "{'message_id': 'a'}", "{'id': 'e1', 'try': 1}"));

    var byId = "{'dedupe': '${properties.message_id}'}";
    assertThat(id(byId, "{'message_id': 'a', 'headers': {'traceparent': '1'}}", "x"))
        .startsWith("ka")
        .isEqualTo(id(byId, "{'message_id': 'a', 'headers': {'traceparent': '2'}}", "x"));

    var both = "{'dedupe': '${body.a}${body.b}'}";
    assertThat(id(both, "{}", "{'a': '-', 'b': '--'}"))
        .isNotEqualTo(id(both, "{}", "{'a': '--', 'b': '-'}"));
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {
        "{}",
        "{'id': null}",
        "{'id': ''}",
        "{'id': { }}",
        "{'id': []}",
        "{'id': '\\ud800'}",
        "words"
      })
  void aMessageWithoutTheValueHasNoId(String body) {
    assertThat(id("{'dedupe': '${body.id}'}", "{'message_id': 'a'}", body)).isEqualTo("by-time");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gzip    | UTF-8      | gzip:UTF-8      |
          gzip    | UTF-8      | gzip, UTF-8     |
          gzip    | ISO-8859-1 | gzip:ISO-8859-1 |
          zip     | UTF-16     | zip, UTF-16     |
          zip     | UTF-8      | zip             |
          deflate | UTF-8      | deflate:UTF-8   |
          deflate | UTF-8      | utf-8           | application/x-gzip
          gzip    | UTF-8      |                 | gzip
          """)
  void aDeclaredPackingIsUnpacked(String packing, String charset, String encoding, String header)
      throws IOException {
    var properties = Json.object().put("content_encoding", encoding);
    properties.putObject("headers").put("compression", header);
    var packed = CompressedBodies.pack(packing, "{\"who\":\"é\"}".getBytes(charset));

    var stored = document(convert("{'filter': 'who=é'}", properties, packed));

    assertThat(stored.get("body")).isEqualTo(json("{'who': 'é'}"));
    assertThat(stored.get("unpacked").asBoolean()).isTrue();
    for (var changed : new int[] {packed.length - 1, packed.length + 1}) {
      assertThat(
              document(convert("{}", properties, Arrays.copyOf(packed, changed))).has("unpacked"))
          .isFalse();
    }
  }

  @Test
  void anUndeclaredPackingIsNotGuessed() throws IOException {
    var packed = CompressedBodies.pack("gzip", bytes("{}"));
    var stored = document(convert("{}", json("{'content_encoding': 'utf-8'}"), packed));
    assertThat(stored.get("format").asText()).isEqualTo("base64");
  }
}

package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.CompressedBodies;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * A dropped value is in nothing that is written. Each case is run with two secrets, and all that is
 * written must be the same for both, which also rules out any encoding or hash of the secret.
 */
class DroppedValuesTest {
  private static final String DROP =
      "'drop': ['body.card.number', 'body.items[any].serial', 'properties.headers.authorization']";

  private static final List<String> COMMANDS =
      List.of(
          "",
          ", 'body': 'raw'",
          ", 'body': 'none', 'document': {'all': '${body}'}",
          ", 'dedupe': '${body.card}${properties.headers}'",
          ", 'feed': '${body.items}', 'document': {'a': '${body} ${properties}'}",
          ", 'filter': 'card'",
          ", 'where': 'size(body.card.number) > 0'",
          ", 'where': 'int(body.card.number) > 0 || int(properties.headers.authorization) > 0'",
          ", 'where': 'body[body.card.number] == 1'");

  private static final List<String> BODIES =
      List.of(
          "{'card': {'number': '$', 'kind': 'é'}, 'items': [{'serial': '$'}, {'n': 1}], 'p': '~'}",
          "\uFEFF{'p': '~', 'card': {'numb\\u0065r': '$'}}\r\n",
          "{'card': {'number': '$', 'number': '$'}, 'card': {'number': ['$']}, 'p': '~'}",
          "{'card': {'number': '$'}, 'exact': 0.12345678901234567890123, 'p': '~'}",
          "{'card': {'number': '$'}, 'huge': 1e999, 'p': '~'}",
          "{'p': '~', 'deep': " + "[".repeat(300) + "]".repeat(300) + ", 'card': {'number': '$'}}",
          "{'p': '~', 'card': {'number': '$'",
          "{'p': '~', 'card': {'number': $}}",
          "card.number=$&p=~");

  private final Set<String> fates = new TreeSet<>();

  @Test
  void whateverTheBodysFormatSizeOrFate() throws IOException {
    for (int seed = 0; seed < 250; seed++) {
      List<String> written = written(seed, "x4111111111111111");
      // Not isEqualTo, whose message would hold megabytes.
      assertThat(written.equals(written(seed, "x5500005555555559"))).as("seed %s", seed).isTrue();
      assertThat(written.stream().anyMatch(it -> it.contains("4111111"))).isFalse();
    }
    assertThat(fates)
        .containsExactly(
            "attachment", "base64", "filtered", "json", "none", "original", "refused", "text");
  }

  /** A stream's hash, the document, the rejected copy if CouchDB refuses that, and its retry. */
  private List<String> written(int seed, String secret) throws IOException {
    Random random = new Random(seed * 0x9E3779B97F4A7C15L);
    boolean large = seed % 200 == 0;
    // The first case is certain to be stored as an attachment.
    boolean first = seed == 0;
    String json = "{" + DROP + (first ? "" : pick(random, COMMANDS)) + "}";
    ListenCommand command =
        ListenCommand.read(Json.readCommand(json.replace('\'', '"').getBytes(UTF_8)), "");

    AmqpMessage message = message(random, secret, large, first);

    // As from a stream, since any other message may get an id that is made from the time.
    String inStream =
        DocumentIds.ofStreamed("s", 1, DocumentIds.fingerprint(message, command.drop()));
    String id = new IdAssigner().assign("audit", command, message, inStream).id();
    List<String> written = new ArrayList<>(List.of(inStream));
    ReceivedMessage received = new ReceivedMessage(id, 1, "audit", message);
    for (int attempt = 0; attempt < 2; attempt++) {
      Conversion conversion = Conversion.of(received, command);
      String reason = "forbidden";
      if (conversion instanceof Conversion.Ready ready) {
        var stored = Json.MAPPER.readTree(ready.document().json());
        fates.add(stored.has("original") ? "original" : stored.get("format").asText());
        add(ready.document(), written);
        received = ready.kept();
      } else if (conversion instanceof Conversion.Refused refused) {
        fates.add("refused");
        reason = refused.reason();
        received = refused.kept();
      } else {
        assertThat(attempt).as("a retry discards nothing").isZero();
        fates.add("filtered");
        break;
      }
      add(new Rejection(received, "db", reason).document(), written);
    }
    return written;
  }

  private static AmqpMessage message(Random random, String secret, boolean large, boolean first)
      throws IOException {
    String charset = pick(random, List.of("UTF-8", "UTF-8", "UTF-16", "ISO-8859-1"));
    byte[] body =
        (first ? BODIES.get(0) : pick(random, BODIES))
            .replace('\'', '"')
            .replace("$", secret)
            .replace("~", "p".repeat(large ? BodyFields.INLINE_BYTES : random.nextInt(9000)))
            .getBytes(charset);
    String packing = pick(random, List.of("", "", "gzip", "deflate", "zip"));
    ObjectNode properties = Json.object().put("message_id", random.nextBoolean() ? "m" : null);
    if (first || random.nextInt(8) > 0) {
      properties.put("content_encoding", packing.isEmpty() ? charset : packing + ":" + charset);
    }
    properties
        .putObject("headers")
        .put(pick(random, List.of("authorization", "Authorization")), secret)
        .put("pad", "h".repeat(random.nextInt(6000)));
    return new AmqpMessage(
        "e", "k", properties, packing.isEmpty() ? body : CompressedBodies.pack(packing, body));
  }

  private static void add(NewDocument document, List<String> written) {
    written.add(new String(document.json(), UTF_8));
    for (byte[] attachment : document.attachments().values()) {
      written.add(new String(attachment, StandardCharsets.ISO_8859_1));
    }
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}

package io.amqprelay.e2e.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExportIT {
  private static final int SMALL = 1_100;
  private static final byte[] LARGE = new byte[(4 << 20) + 1];

  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void storeMoreThanAPage() {
    new Random(1).nextBytes(LARGE);
    site.startRelay();
    var posts = site.listen("posts");
    site.amqp().publish(posts, SMALL, n -> Amqp.Message.of("small", "{\"n\": " + n + "}"));
    site.amqp().publish(posts, new Amqp.Message("large", Amqp.PERSISTENT, LARGE));
    site.awaitStored(SMALL + 1);
    addLosingRevision(site.couch().documents(site.messageDb()).get(500));
  }

  /** CouchDB's quickest way to read many documents gives the losers too. */
  private static void addLosingRevision(JsonNode stored) {
    ObjectNode loser = stored.deepCopy();
    loser.put("_rev", "1-" + "0".repeat(32)).putObject("body").put("n", -1);
    site.couch()
        .put(site.messageDb() + "/" + loser.get("_id").asText() + "?new_edits=false", loser);
  }

  @Test
  void writesEachDocumentOldestFirstWithItsLargeBody() throws IOException {
    var result = site.cli().run("export").ok();

    List<JsonNode> lines = result.out().lines().map(JsonNodes::parse).toList();
    assertThat(lines.subList(0, SMALL))
        .map(it -> it.at("/body/n").asInt())
        .isEqualTo(IntStream.range(0, SMALL).boxed().toList());
    assertThat(lines.get(SMALL).at("/_attachments/body/data").binaryValue()).isEqualTo(LARGE);
    assertThat(lines).hasSize(SMALL + 1).noneMatch(it -> it.has("_rev"));
    assertThat(result.err()).isEqualTo("amqp-relay: exported 1,101 messages\n");
  }

  @Test
  void failsIfWhereCouldNotJudgeAMessage() {
    var result = site.cli().run("export", "--feed", "small", "--where", "10 / int(body.n) == 5");

    assertThat(result.out().lines().map(it -> JsonNodes.parse(it).at("/body/n").asInt()))
        .containsExactly(2);
    assertThat(result.err()).contains("left out 1 message that the selection could not judge");
    assertThat(result.exit()).isEqualTo(1);
  }
}

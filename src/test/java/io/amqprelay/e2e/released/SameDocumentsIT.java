package io.amqprelay.e2e.released;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.PlainCouchClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The release's listeners and messages, on empty databases, give the release's documents. */
class SameDocumentsIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void storeTheMessagesAgain() {
    ReleasedFixtures.deleteQueues(site.amqp());
    site.startRelay();
    var exchanges = texts(ReleasedFixtures.read("sent"), "/exchange");
    for (JsonNode spec : ReleasedFixtures.document("config-db", "config").get("listen")) {
      if (exchanges.contains(spec.get("id").asText())) {
        site.rpc().add(spec);
      }
    }
    ReleasedFixtures.publish(site.amqp(), ReleasedFixtures.read("sent"));
    await()
        .until(
            () -> site.couch().count(site.messageDb()) + site.couch().count(rejectedDb()),
            count -> count == exchanges.size());
  }

  static Stream<Named<JsonNode>> stored() {
    return documentsIn("message-db");
  }

  static Stream<Named<JsonNode>> rejected() {
    return documentsIn("rejected-db");
  }

  @ParameterizedTest
  @MethodSource("stored")
  void aMessageGetsTheSameIdAndDocument(JsonNode released) {
    assertHolds(site.messageDb(), released);
  }

  @ParameterizedTest
  @MethodSource("rejected")
  void aRejectedMessageGetsTheSameIdAndDocument(JsonNode released) {
    assertHolds(rejectedDb(), released);
  }

  @Test
  void theFixturesCoverEveryMessageAndFormat() {
    assertThat(Stream.concat(stored(), rejected())).hasSize(ReleasedFixtures.read("sent").size());
    assertThat(stored().map(it -> it.getPayload().get("format").asText()))
        .contains("json", "text", "base64", "attachment", "none");
  }

  private static void assertHolds(String db, JsonNode released) {
    var now = site.couch().get(db + "/" + PlainCouchClient.escape(released.get("_id").asText()));
    assertThat(comparable(now)).isEqualTo(comparable(released));
  }

  /** Leaves out the times, and a rejection's wording and the name of this site's database. */
  private static JsonNode comparable(JsonNode document) {
    return ReleasedFixtures.withAttachmentDigests(document)
        .without(List.of("_rev", "seq", "received", "reason", "db"));
  }

  private static Stream<Named<JsonNode>> documentsIn(String fixture) {
    return ReleasedFixtures.documentsOfSent(fixture)
        .map(it -> named(it.get("routing_key").asText(), it));
  }

  private static String rejectedDb() {
    return site.messageDb() + "-rejected";
  }
}

package io.amqprelay.e2e.released;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The listeners and messages of 0.1.0, on empty databases, give the documents of 0.1.0, but for the
 * changes that the changelog lists.
 */
class SameDocumentsIT {
  private static final int HASH_DIGITS = 24;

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
  void aDocumentDiffersOnlyInItsVersionAndTheSendersBytes(JsonNode released) {
    ObjectNode now = comparable(counterpart(site.messageDb(), released)).without("sent_as");
    if (now.get("_attachments") instanceof ObjectNode attachments
        && attachments.without("sent").isEmpty()) {
      now.remove("_attachments");
    }

    assertThat(now).isEqualTo(comparable(released).put("v", 2));
  }

  @ParameterizedTest
  @MethodSource("rejected")
  void aRejectedDocumentGainsOnlyItsListenersCommand(JsonNode released) {
    assertThat(comparable(counterpart(rejectedDb(), released)))
        .isEqualTo(comparable(released).set("command", JsonNodes.json("{filter: 'kind=post'}")));
  }

  @Test
  void theFixturesCoverEveryMessageAndFormat() {
    assertThat(Stream.concat(stored(), rejected())).hasSize(ReleasedFixtures.read("sent").size());
    assertThat(stored().map(it -> it.getPayload().get("format").asText()))
        .contains("json", "text", "base64", "attachment", "none");
    assertThat(ReleasedFixtures.read("sent").valueStream().map(ReleasedFixtures::getsNewId))
        .contains(true, false);
  }

  /** Finds the new document of a released one's message, and checks whether the id has changed. */
  private static JsonNode counterpart(String db, JsonNode released) {
    JsonNode key = released.get("routing_key");
    String id = released.get("_id").asText();
    if (ReleasedFixtures.read("sent")
        .valueStream()
        .noneMatch(
            sent -> sent.get("routing_key").equals(key) && ReleasedFixtures.getsNewId(sent))) {
      return site.couch().get(db + "/" + PlainCouchClient.escape(id));
    }
    var found =
        site.couch().documents(db).stream()
            .filter(it -> it.get("routing_key").equals(key))
            .toList();
    assertThat(found).hasSize(1);
    assertThat(found.get(0).get("_id").asText())
        .isNotEqualTo(id)
        .hasSameSizeAs(id)
        .startsWith(id.substring(0, id.length() - HASH_DIGITS));
    return found.get(0);
  }

  /**
   * Leaves out the id, the times, and a rejection's wording and the name of this site's database.
   */
  private static ObjectNode comparable(JsonNode document) {
    return ReleasedFixtures.withAttachmentDigests(document)
        .without(List.of("_id", "_rev", "seq", "received", "reason", "db"));
  }

  private static Stream<Named<JsonNode>> documentsIn(String fixture) {
    return ReleasedFixtures.documentsOfSent(fixture)
        .map(it -> named(it.get("routing_key").asText(), it));
  }

  private static String rejectedDb() {
    return site.messageDb() + "-rejected";
  }
}

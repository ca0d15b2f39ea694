package io.amqprelay.e2e.released;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.e2e.Cases;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the files in {@code resources/released}, and puts what they hold back on the servers. */
public final class ReleasedFixtures {
  /** Starts the name of each database, listener and exchange in the fixtures. */
  static final String PREFIX = "released";

  static final String STREAM = "released-stream";
  static final String FILTERED = "released-filtered";
  static final String BROKER_NAMED = "released-broker-named";
  static final String REMOVED = "released-removed";
  static final String REBOUND = "released-rebound";
  static final String EVENT = "order.paid";

  private ReleasedFixtures() {}

  static Path file(String name) {
    return Checkout.root().resolve("src/test/resources/released").resolve(name + ".json");
  }

  public static JsonNode read(String name) {
    return JsonNodes.parse(Unchecked.get(() -> Files.readString(file(name))));
  }

  /** The first document in a database's fixture whose id starts so. */
  static JsonNode document(String fixture, String idPrefix) {
    return read(fixture)
        .valueStream()
        .filter(document -> document.get("_id").asText().startsWith(idPrefix))
        .findFirst()
        .orElseThrow();
  }

  /** The documents that the release made of the messages in {@code sent.json}. */
  static Stream<JsonNode> documentsOfSent(String fixture) {
    var keys = texts(read("sent"), "/routing_key");
    return read(fixture).valueStream().filter(it -> keys.contains(it.path("routing_key").asText()));
  }

  static List<JsonNode> sentTo(String exchange) {
    return read("sent")
        .valueStream()
        .filter(sent -> sent.get("exchange").asText().equals(exchange))
        .toList();
  }

  /**
   * Whether a message has a {@code message_id} and a property that the release left out of the
   * document's id, but that now tells two messages apart. Only such a message gets a new id.
   */
  static boolean getsNewId(JsonNode sent) {
    JsonNode properties = sent.get("properties");
    var unchanged = Set.of("message_id", "headers", "timestamp", "expiration", "delivery_mode");
    return properties.has("message_id")
        && (properties.propertyStream().anyMatch(it -> !unchanged.contains(it.getKey()))
            || properties
                .path("headers")
                .propertyStream()
                .anyMatch(it -> it.getKey().startsWith("x-")));
  }

  static void publish(Amqp amqp, Iterable<JsonNode> messages) {
    for (JsonNode sent : messages) {
      amqp.publish(
          sent.get("exchange").asText(),
          new Message(sent.get("routing_key").asText(), Cases.properties(sent), Cases.body(sent)));
    }
  }

  /** Deletes what an earlier test class left of the fixtures' queues on the shared broker. */
  static void deleteQueues(Amqp amqp) {
    texts(read("broker").get("queues"), "/name").stream()
        .filter(queue -> queue.contains(PREFIX))
        .forEach(queue -> amqp.onChannel(channel -> channel.queueDelete(queue)));
  }

  /**
   * Declares exchanges, queues and bindings, given in RabbitMQ's format for definitions. Names that
   * start with {@code amq.} are the broker's own to make.
   */
  static void declare(Amqp amqp, JsonNode definitions) {
    amqp.onChannel(
        channel -> {
          for (JsonNode it : definitions.get("exchanges")) {
            String exchange = it.get("name").asText();
            if (!exchange.startsWith("amq.")) {
              channel.exchangeDeclare(exchange, it.get("type").asText(), true);
            }
          }
          for (JsonNode it : definitions.get("queues")) {
            String queue = it.get("name").asText();
            var arguments = arguments(it);
            if (queue.startsWith("amqp-relay.")) {
              // The release named no type here. RabbitMQ 4 adds this one; 3.10 tells the two apart.
              arguments.remove("x-queue-type", "classic");
            }
            if (!queue.startsWith("amq.")) {
              channel.queueDeclare(queue, true, false, false, arguments);
            }
          }
          for (JsonNode it : definitions.get("bindings")) {
            channel.queueBind(
                it.get("destination").asText(),
                it.get("source").asText(),
                it.get("routing_key").asText(),
                arguments(it));
          }
          return null;
        });
  }

  /** Makes the database anew, and writes the documents under their recorded revisions. */
  public static void restore(PlainCouchClient couch, String db, JsonNode documents) {
    if (couch.exists(db)) {
      couch.delete(db);
    }
    couch.createDb(db);
    documents.forEach(ReleasedFixtures::fillInLargeBody);
    ObjectNode request = JsonNodes.MAPPER.createObjectNode().put("new_edits", false);
    assertThat(couch.post(db + "/_bulk_docs", request.set("docs", documents))).isEmpty();
  }

  /**
   * The fixture has only the digest of a large attachment, whose bytes are those that were sent.
   */
  private static void fillInLargeBody(JsonNode document) {
    if (document.at("/_attachments/body") instanceof ObjectNode body && !body.has("data")) {
      for (JsonNode sent : sentTo(document.get("exchange").asText())) {
        if (sent.get("routing_key").equals(document.get("routing_key"))) {
          body.put("data", Cases.body(sent));
        }
      }
    }
  }

  /** A document without the attachments' bytes and bookkeeping; their digests stay. */
  static ObjectNode withAttachmentDigests(JsonNode document) {
    ObjectNode copy = document.deepCopy();
    copy.path("_attachments").forEach(it -> ((ObjectNode) it).retain("content_type", "digest"));
    return copy;
  }

  private static Map<String, Object> arguments(JsonNode definition) {
    return JsonNodes.MAPPER.convertValue(definition.get("arguments"), new TypeReference<>() {});
  }
}

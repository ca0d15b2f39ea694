package io.amqprelay.e2e.reading;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.Random;

/**
 * Stored documents whose values are rare or common, and whose bodies are of each kind that the
 * index tells apart.
 */
final class RandomDocuments {
  static final int USERS = 90;
  static final List<String> WORDS = List.of("paid", "Failed", "café", "late", "straße", "refund");

  private RandomDocuments() {}

  static ObjectNode message(Random random, String id, Instant time) {
    ObjectNode document =
        Json.object()
            .put("_id", id)
            .put("v", 2)
            .put("seq", time.toEpochMilli() * 1_000)
            .put("received", time.toString())
            .put("routing_key", "shop." + word(random));
    document.putArray("feed").add("user." + random.nextInt(USERS)).add("shop." + random.nextInt(3));
    document
        .putObject("properties")
        .put("correlation_id", "c-" + random.nextInt(400))
        .putObject("headers")
        .put("tenant", "t" + random.nextInt(4));
    if (random.nextInt(40) == 0) {
      return document
          .put("format", "text")
          .put("body", word(random) + " order " + random.nextInt(2_000));
    }
    ObjectNode body =
        document
            .put("format", "json")
            .putObject("body")
            .put("order", random.nextInt(2_000))
            .put("email", "jane" + random.nextInt(500) + "@example.test")
            .put("note", word(random) + " " + word(random));
    if (random.nextBoolean()) {
      body.put("reason", word(random));
    }
    if (random.nextInt(300) == 0) {
      body.put("padding", "pad ".repeat(20_000));
    }
    return document;
  }

  static String word(Random random) {
    return WORDS.get(random.nextInt(WORDS.size()));
  }
}

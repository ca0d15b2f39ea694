package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Site;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;

/** Writes messages straight to CouchDB, for tests that choose when each was received. */
final class StoredSamples {
  /** 10:00 in {@link Chromium#TIME_ZONE}. */
  static final Instant START = Instant.parse("2024-05-06T01:00:00Z");

  private StoredSamples() {}

  /** A message with the body {@code {"n": n}}. */
  static ObjectNode message(String feed, int n, Instant received) {
    var document =
        (ObjectNode)
            json(
                "{v: 2, listener: 'posts', exchange: 'posts', properties: {}, format: 'json', body: {n: %s}}",
                n);
    return document
        .put("_id", feed + "-" + n)
        .put("feed", feed)
        .put("routing_key", feed)
        .put("seq", ChronoUnit.MICROS.between(Instant.EPOCH, received))
        .put("received", received.toString());
  }

  /** Each message was received as many minutes after {@link #START} as its number says. */
  static void store(Site site, String feed, IntStream numbers) {
    store(site, numbers.mapToObj(n -> message(feed, n, START.plusSeconds(60L * n))).toList());
  }

  static void store(Site site, List<ObjectNode> documents) {
    var request = (ObjectNode) json("{}");
    request.putArray("docs").addAll(documents);
    site.couch().post(site.messageDb() + "/_bulk_docs", request);
  }
}

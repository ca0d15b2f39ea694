package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What has changed since the segment before: the documents' new entries, and for each feed how many
 * entries of earlier segments they replace. Not thread-safe.
 */
final class Segment {
  private static final int FULL_ENTRIES = 1_000;
  private static final long FULL_BYTES = 512 << 10;

  private final Map<String, IndexEntry> entries = new LinkedHashMap<>();
  private final Map<String, Long> removed = new HashMap<>();
  private long replaced;
  private long weight;

  /**
   * Notes a document's present state. Doing so again changes nothing.
   *
   * @param earlier its last entry in the segments before, if it has one
   */
  void put(IndexEntry entry, @Nullable IndexEntry earlier) {
    if (!entries.containsKey(entry.id())) {
      boolean wasMessage = earlier != null && earlier.isMessage();
      if (entry.equals(earlier) || (!wasMessage && !entry.isMessage())) {
        return;
      } else if (earlier != null && wasMessage) {
        earlier.feeds().forEach(feed -> remove(feed, 1));
        replaced++;
      }
    }
    add(entry);
  }

  private void add(IndexEntry entry) {
    IndexEntry old = entries.put(entry.id(), entry);
    weight += entry.weight() - (old == null ? 0 : old.weight());
  }

  private void remove(String feed, long count) {
    if (removed.merge(feed, count, Long::sum) == count) {
      weight += IndexEntry.weigh(feed);
    }
  }

  boolean has(String id) {
    return entries.containsKey(id);
  }

  Collection<IndexEntry> entries() {
    return entries.values();
  }

  /** How many messages of earlier segments have been changed or deleted. */
  long replaced() {
    return replaced;
  }

  long weight() {
    return weight;
  }

  boolean isFull() {
    return entries.size() >= FULL_ENTRIES || weight >= FULL_BYTES;
  }

  /** Gives what it adds to, or takes from, the feeds' counts. A feed may come many times. */
  void countChanges(ObjLongConsumer<String> change) {
    entries.values().forEach(entry -> entry.feeds().forEach(feed -> change.accept(feed, 1)));
    removed.forEach((feed, count) -> change.accept(feed, -count));
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("replaced", replaced);
    ArrayNode items = json.putArray("entries");
    entries.values().forEach(entry -> items.add(entry.toJson()));
    ArrayNode pairs = json.putArray("removed");
    removed.forEach((feed, count) -> pairs.addArray().add(feed).add(count));
    return json;
  }

  static Segment read(JsonNode json) {
    Segment segment = new Segment();
    segment.replaced = json.path("replaced").asLong();
    json.path("entries").forEach(entry -> segment.add(IndexEntry.read(entry)));
    json.path("removed")
        .forEach(pair -> segment.remove(pair.path(0).asText(), pair.path(1).asLong()));
    return segment;
  }
}

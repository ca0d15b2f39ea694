package io.amqprelay.store.states;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import com.google.common.hash.Hashing;
import io.amqprelay.store.StateChange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;

/**
 * One document of the log: a change, and the messages that it was made to.
 *
 * @param oldest the least {@code seq} of its messages, and {@code newest} the greatest
 * @param messages their {@link #keyOf keys}, which name no message
 */
record StateRecord(long number, StateChange change, long oldest, long newest, List<Long> messages) {
  /**
   * A message that expires and comes again has its id, and another {@code seq}. Stored records
   * depend on this hash.
   */
  static long keyOf(String id, long seq) {
    return Hashing.murmur3_128().newHasher().putLong(seq).putUnencodedChars(id).hash().asLong();
  }

  static String idOf(long number) {
    return Strings.padStart(Long.toString(number), 12, '0');
  }

  static boolean isRecord(JsonNode document) {
    return document.path("_id").asText().matches("[0-9]{12}") && document.has("messages");
  }

  ObjectNode toJson() {
    ByteBuffer keys = ByteBuffer.allocate(Long.BYTES * messages.size());
    messages.forEach(keys::putLong);
    return change
        .toJson()
        .put("_id", idOf(number))
        .put("oldest", oldest)
        .put("newest", newest)
        .put("messages", Base64.getEncoder().encodeToString(keys.array()));
  }

  static StateRecord read(JsonNode json) {
    List<Long> messages = new ArrayList<>();
    for (ByteBuffer keys =
            ByteBuffer.wrap(Base64.getDecoder().decode(json.path("messages").asText()));
        keys.remaining() >= Long.BYTES; ) {
      messages.add(keys.getLong());
    }
    return new StateRecord(
        json.path("_id").asLong(),
        StateChange.read(json),
        json.path("oldest").asLong(),
        json.path("newest").asLong(),
        messages);
  }

  /**
   * The record without some messages. Its note and its edit go too, since they may tell of those.
   */
  StateRecord without(Set<Long> erased) {
    return new StateRecord(
        number,
        new StateChange(change.state(), change.at(), change.by(), null, null),
        oldest,
        newest,
        messages.stream().filter(key -> !erased.contains(key)).toList());
  }
}

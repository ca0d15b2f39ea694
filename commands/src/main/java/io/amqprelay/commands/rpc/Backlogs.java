package io.amqprelay.commands.rpc;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Adds up a queue's backlog over the relays. A relay's own status has the queue's ready messages
 * and those that this relay holds, since the broker does not tell what other consumers hold.
 */
public final class Backlogs {
  private Backlogs() {}

  /** Returns a copy of a relay's own status whose backlogs include what the other relays hold. */
  public static JsonNode withHeldByOthers(JsonNode status, List<JsonNode> relays) {
    Map<List<String>, Long> elsewhere = new HashMap<>();
    relays.stream()
        .filter(relay -> !relay.path("relay").equals(status.path("relay")))
        .flatMap(relay -> relay.path("listeners").valueStream())
        .forEach(it -> elsewhere.merge(key(it), it.path("held").asLong(), Long::sum));
    JsonNode summed = status.deepCopy();
    for (JsonNode listener : summed.path("listeners")) {
      long more = elsewhere.getOrDefault(key(listener), 0L);
      if (more > 0 && listener.path("backlog").isNumber()) {
        ((ObjectNode) listener).put("backlog", listener.path("backlog").asLong() + more);
      }
    }
    return summed;
  }

  /** Whether messages of some listener are waiting, and other consumers may hold more of them. */
  public static boolean mayBeHeldByOthers(JsonNode status) {
    for (JsonNode listener : status.path("listeners")) {
      boolean failing = listener.hasNonNull("error");
      // A listener that cannot store, and holds nothing, may have no consumer.
      int ownConsumers = failing && listener.path("held").asInt() == 0 ? 0 : 1;
      if ((failing || listener.path("backlog").asLong() > 0)
          && listener.path("consumers").asInt() > ownConsumers) {
        return true;
      }
    }
    return false;
  }

  private static List<String> key(JsonNode listener) {
    return List.of(listener.path("id").asText(), listener.path("queue").asText());
  }
}

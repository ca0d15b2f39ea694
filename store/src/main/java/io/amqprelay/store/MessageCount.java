package io.amqprelay.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An exact count.
 *
 * @param groups in the order of their times, and then from the largest value. A time with no
 *     message has none.
 * @param other what the values past the limit come to
 * @param unjudged how many messages were left out because a condition failed on them
 */
public record MessageCount(long count, List<Group> groups, long other, long unjudged) {
  /** The messages of one time and one value, with the {@code seq}s of the first and the last. */
  public record Group(@Nullable Instant at, JsonNode value, long count, long first, long last) {}

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("count", count);
    ArrayNode list = json.putArray("groups");
    groups.forEach(
        group ->
            list.addObject()
                .put("at", Objects.toString(group.at, null))
                .<ObjectNode>set("value", group.value)
                .put("count", group.count));
    return json.put("other", other).put("unjudged", unjudged);
  }
}

package io.amqprelay.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Who has put some dead letters into a state, and when.
 *
 * @param edit what a retry changed of its copy
 */
public record StateChange(
    DeadLetterState state, Instant at, String by, @Nullable String note, @Nullable JsonNode edit) {
  private static final int NOTE_CHARACTERS = 1_000;

  public StateChange {
    if (note != null && Fields.checkText(note, "note").length() > NOTE_CHARACTERS) {
      throw new ConfigException("note", "is longer than " + NOTE_CHARACTERS + " characters");
    }
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("state", state.name().toLowerCase(Locale.ROOT))
        .put("at", at.truncatedTo(ChronoUnit.MILLIS).toString())
        .put("by", by)
        .put("note", note)
        .<ObjectNode>set("edit", edit)
        .removeIf(JsonNode::isNull);
  }

  /** Throws a {@link ConfigException} if the JSON is not what {@link #toJson} gives. */
  public static StateChange read(JsonNode json) {
    try {
      return new StateChange(
          DeadLetterState.valueOf(json.path("state").asText().toUpperCase(Locale.ROOT)),
          Instant.parse(json.path("at").asText()),
          json.path("by").asText(),
          json.path("note").textValue(),
          json.get("edit"));
    } catch (IllegalArgumentException | DateTimeException e) {
      throw new ConfigException("a dead letter's state is damaged");
    }
  }
}

package io.amqprelay.relay.rejected;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a retry did with one rejected message.
 *
 * @param reason why it is not stored; null if it is
 */
public record RetryOutcome(String id, Kind kind, @Nullable String reason) {
  public enum Kind {
    /** CouchDB holds it, and it has left the rejected database. */
    STORED,
    /** Its listener's conditions do not want it, so it is now nowhere. */
    FILTERED,
    /** It was refused again, and stays. */
    REJECTED;

    public String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("id", id).put("outcome", kind.word());
    return reason == null ? json : json.put("reason", reason);
  }
}

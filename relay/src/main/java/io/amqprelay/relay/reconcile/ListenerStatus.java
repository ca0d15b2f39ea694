package io.amqprelay.relay.reconcile;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a listener is doing on this relay. The counts start at 0 with the relay.
 *
 * @param backlog the queue's ready messages, and those that this relay holds; null if unknown
 * @param held the messages that this relay has taken from the queue and not stored yet
 * @param consumers the queue's consumers, on all relays; null if unknown
 */
public record ListenerStatus(
    String id,
    String queue,
    State state,
    long stored,
    long repeated,
    long rejected,
    long filtered,
    @Nullable Long backlog,
    int held,
    @Nullable Integer consumers,
    @Nullable String error,
    List<String> warnings) {

  /** Their names in lower case are public. */
  public enum State {
    RUNNING,
    /** A server is down or has not answered yet. */
    WAITING,
    /** Something is wrong with this listener alone. */
    FAILED,
    DRAINING,
    /** Only the leader reads its queue. */
    STANDBY,
    /** It takes no messages until {@code resume}. */
    PAUSED
  }

  public ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("id", id)
            .put("queue", queue)
            .put("state", state.name().toLowerCase(Locale.ROOT))
            .put("stored", stored)
            .put("repeated", repeated)
            .put("rejected", rejected)
            .put("filtered", filtered)
            .put("backlog", backlog)
            .put("held", held)
            .put("consumers", consumers)
            .put("error", error);
    warnings.forEach(warning -> json.withArrayProperty("warnings").add(warning));
    return json;
  }
}

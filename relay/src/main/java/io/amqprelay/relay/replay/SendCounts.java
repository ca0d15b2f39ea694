package io.amqprelay.relay.replay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sums up what a republish or a retry has done. Thread-safe. */
public class SendCounts implements Republisher.Observer {
  private static final int NAMED = 100;

  private final Set<String> warnings = new LinkedHashSet<>();
  private final ArrayNode named = Json.array();
  private @Nullable Map<RepublishTarget.Place, Long> places;
  private long sent;
  private long inexact;
  private long skipped;
  private long mayRepeat;

  @Override
  public synchronized void sent(String id, boolean exact) {
    sent++;
    inexact += exact ? 0 : 1;
  }

  @Override
  public synchronized void skipped(String id, String reason) {
    if (skipped++ < NAMED) {
      named.addObject().put("id", id).put("reason", reason);
    }
  }

  @Override
  public final synchronized void warn(String warning) {
    if (warnings.size() < NAMED && warnings.add(warning)) {
      onNewWarning(warning);
    }
  }

  protected void onNewWarning(String warning) {}

  @Override
  public synchronized void mayRepeat(int messages) {
    mayRepeat += messages;
  }

  /** Takes the outcome of a dry run. */
  public synchronized void wouldGoTo(Map<RepublishTarget.Place, Long> counts) {
    places = counts;
  }

  protected synchronized Map<RepublishTarget.Place, Long> places() {
    return requireNonNullElse(places, Map.of());
  }

  public synchronized long sent() {
    return sent;
  }

  public synchronized ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("sent", sent)
            .put("inexact", inexact)
            .put("may-have-repeated", mayRepeat)
            .put("skipped", skipped)
            .set("skipped-messages", named.deepCopy());
    warnings.forEach(json.putArray("warnings")::add);
    json.put("dry-run", places != null);
    if (places != null) {
      ArrayNode to = json.putArray("to");
      places.forEach(
          (place, count) ->
              to.addObject()
                  .put(place.isQueue() ? "queue" : "exchange", place.name())
                  .put("count", count));
    }
    return json;
  }
}

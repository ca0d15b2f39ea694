package io.amqprelay.store;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How the index of one message database is doing.
 *
 * @param behind how many changes it does not hold yet; null if that is not known
 */
public record IndexStatus(String db, State state, @Nullable Long behind, @Nullable String error) {
  /** An index is {@code BUILDING} until it has held all of its database once. */
  public enum State {
    BUILDING,
    READY,
    FAILED
  }

  /** The worse state of this and a period's, with the changes that both lack. */
  public IndexStatus and(IndexStatus period) {
    State worse = period.state == State.FAILED || state == State.READY ? period.state : state;
    Long sum =
        behind == null || period.behind == null ? null : Long.valueOf(behind + period.behind);
    return new IndexStatus(db, worse, sum, error != null ? error : period.error);
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("db", db)
        .put("state", state.name().toLowerCase(Locale.ROOT))
        .put("behind", behind)
        .put("error", error);
  }
}

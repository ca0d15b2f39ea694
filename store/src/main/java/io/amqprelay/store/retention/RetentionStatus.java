package io.amqprelay.store.retention;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.periods.PeriodList;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * How the retention of one database name is doing.
 *
 * @param dropped how many periods this relay has dropped
 */
public record RetentionStatus(String db, PeriodList list, long dropped, @Nullable String error) {
  public ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("db", db)
            .put("keep", list.keep() == null ? null : DurationText.of(list.keep()))
            .put("period", list.writing() == null ? null : DurationText.of(list.writing().period()))
            .put("periods", list.periods().size())
            .put("dropped", dropped)
            .put("error", error);
    PeriodList.ShorterKeep shorter = list.shorter();
    if (shorter != null) {
      Instant from = list.time().after(shorter.since(), list.delay());
      ArrayNode drops =
          json.putObject("shorter")
              .put("keep", DurationText.of(shorter.keep()))
              .put("from", from.truncatedTo(ChronoUnit.SECONDS).toString())
              .putArray("drops");
      list.periods().stream()
          .filter(period -> !list.time().after(period.end(), shorter.keep()).isAfter(from))
          .forEach(period -> drops.add(period.nameUnder(db)));
    }
    return json;
  }
}

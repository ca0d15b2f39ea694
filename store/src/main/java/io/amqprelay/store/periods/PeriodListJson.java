package io.amqprelay.store.periods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A {@link PeriodList} as the document that holds it. */
final class PeriodListJson {
  static final String ID = "periods";

  private PeriodListJson() {}

  static ObjectNode write(String db, PeriodList list) {
    ObjectNode json = Json.object().put("_id", ID);
    ArrayNode names = json.putArray("databases");
    list.periods().forEach(period -> names.add(period.nameUnder(db)));
    if (list.keep() != null) {
      json.put("keep", DurationText.of(list.keep()));
    }
    if (list.writing() != null) {
      json.putObject("writing")
          .put("period", DurationText.of(list.writing().period()))
          .put("since", list.writing().since().toString());
    }
    if (list.shorter() != null) {
      json.putObject("shorter")
          .put("keep", DurationText.of(list.shorter().keep()))
          .put("since", list.shorter().since().toString());
    }
    ArrayNode gaps = json.put("seen", list.time().seen().toString()).putArray("gaps");
    list.time().gaps().forEach(it -> gaps.addArray().add("" + it.from()).add("" + it.to()));
    return json;
  }

  static PeriodList read(String db, @Nullable JsonNode json) {
    if (json == null || json.isEmpty()) {
      return PeriodList.NONE;
    }
    JsonNode writing = json.path("writing");
    JsonNode shorter = json.path("shorter");
    try {
      return new PeriodList(
          json.path("databases")
              .valueStream()
              .map(name -> Period.ofDatabase(db, name.asText()))
              .filter(Objects::nonNull)
              .toList(),
          json.has("keep") ? duration(json.path("keep")) : null,
          writing.isMissingNode()
              ? null
              : new PeriodList.Writing(
                  duration(writing.path("period")), date(writing.path("since"))),
          shorter.isMissingNode()
              ? null
              : new PeriodList.ShorterKeep(
                  duration(shorter.path("keep")), date(shorter.path("since"))),
          new ObservedTime(
              date(json.path("seen")),
              json.path("gaps")
                  .valueStream()
                  .map(gap -> new ObservedTime.Gap(date(gap.path(0)), date(gap.path(1))))
                  .toList()));
    } catch (DateTimeParseException | IllegalArgumentException e) {
      throw new ServerException(
          "the document %s-periods/periods is damaged; delete it, and a relay with retention writes it again"
              .formatted(db),
          e);
    }
  }

  private static Instant date(JsonNode text) {
    return Instant.parse(text.asText());
  }

  private static Duration duration(JsonNode text) {
    Duration duration = DurationText.parse(text.asText());
    if (duration == null || duration.isZero()) {
      throw new IllegalArgumentException(text + " is no duration");
    }
    return duration;
  }
}

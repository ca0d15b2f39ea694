package io.amqprelay.store.periods;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The periods that nobody is writing to, which followers and the leader leave alone. Each closing
 * marks where the period's changes ended, so a follower's position needs one generation in place of
 * a sequence for each period.
 *
 * @param generation that of the last closing; it is a time, so that it grows even if the record is
 *     lost
 * @param marks each period's, from the oldest
 */
public record ClosedPeriods(long generation, Set<Period> closed, Map<Period, List<Mark>> marks) {
  public static final ClosedPeriods NONE = new ClosedPeriods(0, Set.of(), Map.of());

  /** A follower that resumes from a mark that is no longer kept gets some messages again. */
  private static final int MARKS_KEPT = 4;

  /** A period's position in {@code _changes} when it was closed. */
  public record Mark(long generation, String position) {}

  /** A period's last mark up to a generation; its start if it had none. */
  public Mark markAt(Period period, long upTo) {
    return marks.getOrDefault(period, List.of()).stream()
        .filter(it -> it.generation <= upTo)
        .reduce((earlier, later) -> later)
        .orElse(new Mark(0, ChangeFeed.START));
  }

  public Mark lastMark(Period period) {
    return markAt(period, Long.MAX_VALUE);
  }

  /** Closes periods at these positions, and forgets those that are no longer listed. */
  ClosedPeriods closing(Map<Period, String> positions, List<Period> listed, Instant now) {
    long next = Math.max(generation + 1, now.toEpochMilli());
    Map<Period, List<Mark>> all = new TreeMap<>(marks);
    positions.forEach(
        (period, position) -> {
          List<Mark> own = new ArrayList<>(marks.getOrDefault(period, List.of()));
          own.add(new Mark(next, position));
          if (own.size() > MARKS_KEPT) {
            own.remove(1);
          }
          all.put(period, own);
        });
    all.keySet().retainAll(Set.copyOf(listed));
    return new ClosedPeriods(
        next,
        all.keySet().stream()
            .filter(it -> closed.contains(it) || positions.containsKey(it))
            .collect(Collectors.toSet()),
        all);
  }

  ClosedPeriods reopening(Collection<Period> periods) {
    return new ClosedPeriods(
        generation,
        closed.stream().filter(it -> !periods.contains(it)).collect(Collectors.toSet()),
        marks);
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("generation", generation);
    ObjectNode periods = json.putObject("periods");
    marks.forEach(
        (period, own) -> {
          ArrayNode list =
              periods
                  .putObject(period.id())
                  .put("closed", closed.contains(period))
                  .putArray("marks");
          own.forEach(mark -> list.addArray().add(mark.generation).add(mark.position));
        });
    return json;
  }

  static ClosedPeriods read(JsonNode json) {
    Set<Period> closed = new HashSet<>();
    Map<Period, List<Mark>> marks = new TreeMap<>();
    json.path("periods")
        .forEachEntry(
            (id, entry) -> {
              Period period = Period.parse(id);
              if (period != null) {
                marks.put(
                    period,
                    entry
                        .path("marks")
                        .valueStream()
                        .map(it -> new Mark(it.path(0).asLong(), it.path(1).asText()))
                        .toList());
                if (entry.path("closed").asBoolean()) {
                  closed.add(period);
                }
              }
            });
    return new ClosedPeriods(json.path("generation").asLong(), closed, marks);
  }
}

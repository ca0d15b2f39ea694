package io.amqprelay.store;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.DurationText;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one store has on disk, for one copy of each database.
 *
 * @param databases the plain database, and then the periods from the oldest
 * @param otherBytes of the store's own records, such as its list of periods
 * @param keep null without retention
 * @param projectedBytes what {@code keep} will come to at the present rate; null without retention,
 *     and while it is too early to tell
 */
public record DiskUse(
    String db,
    List<Part> databases,
    long otherBytes,
    @Nullable Duration keep,
    @Nullable Long projectedBytes) {
  /**
   * One database with messages.
   *
   * @param indexBytes null if there is no index, or the user may not read it
   * @param hiddenMessages those that are older than {@code keep}; null if they cannot be counted
   */
  public record Part(
      String name,
      long messages,
      long bytes,
      @Nullable Long indexBytes,
      long viewBytes,
      @Nullable Long hiddenMessages,
      @Nullable Instant start,
      @Nullable Instant end,
      @Nullable Instant expires) {
    public long totalBytes() {
      return bytes + requireNonNullElse(indexBytes, 0L) + viewBytes;
    }

    /** The hidden messages' share of all its bytes. */
    public @Nullable Long hiddenBytes() {
      return hiddenMessages == null
          ? null
          : (long) (totalBytes() * Math.min(1.0, (double) hiddenMessages / Math.max(1, messages)));
    }
  }

  /** Adds its rows to the lists {@code databases} and {@code totals}. */
  public void addTo(ObjectNode listing) {
    for (Part part : databases) {
      listing
          .withArrayProperty("databases")
          .addObject()
          .put("name", part.name)
          .put("db", db)
          .put("messages", part.messages)
          .put("bytes", part.bytes)
          .put("index-bytes", part.indexBytes)
          .put("view-bytes", part.viewBytes)
          .put("hidden-messages", part.hiddenMessages)
          .put("hidden-bytes", part.hiddenBytes())
          .put("start", Objects.toString(part.start, null))
          .put("end", Objects.toString(part.end, null))
          .put("expires", Objects.toString(part.expires, null));
    }
    boolean counted = databases.stream().allMatch(it -> it.hiddenMessages != null);
    listing
        .withArrayProperty("totals")
        .addObject()
        .put("db", db)
        .put("bytes", otherBytes + databases.stream().mapToLong(Part::totalBytes).sum())
        .put(
            "hidden-bytes",
            counted
                ? Long.valueOf(
                    databases.stream()
                        .mapToLong(it -> requireNonNullElse(it.hiddenBytes(), 0L))
                        .sum())
                : null)
        .put("keep", keep == null ? null : DurationText.of(keep))
        .put("projected-bytes", projectedBytes);
  }
}

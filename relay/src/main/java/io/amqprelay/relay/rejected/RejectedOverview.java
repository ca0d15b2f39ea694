package io.amqprelay.relay.rejected;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A page of rejected messages, the newest first, with the counts of all by reason. Their ids do not
 * sort by time, so it reads every document, and holds only the page. Not thread-safe.
 */
public final class RejectedOverview {
  private static final int MOST_GROUPS = 50;

  private final @Nullable String reason;
  private final @Nullable Position after;
  private final int limit;
  private final NavigableMap<Position, ObjectNode> page = new TreeMap<>(Position.NEWEST_FIRST);
  private final Map<String, LongSummaryStatistics> seqsByReason = new HashMap<>();
  private boolean hasMore;

  private record Position(long seq, String id) {
    static final Comparator<Position> NEWEST_FIRST =
        Comparator.comparingLong(Position::seq).thenComparing(Position::id).reversed();
    private static final Pattern CURSOR = Pattern.compile("(\\d{1,18}):(.+)");

    static Position parse(String cursor) {
      Matcher parts = CURSOR.matcher(cursor);
      if (!parts.matches()) {
        throw new ConfigException("after", "is no cursor of this order; give the last page's next");
      }
      return new Position(Long.parseLong(parts.group(1)), parts.group(2));
    }

    String cursor() {
      return seq + ":" + id;
    }
  }

  private RejectedOverview(@Nullable String reason, @Nullable String after, int limit) {
    this.reason = reason;
    this.after = after == null ? null : Position.parse(after);
    this.limit = limit;
  }

  /**
   * Reads all the documents.
   *
   * @param reason the page has only the messages of this group; null for all
   * @param after an earlier page's {@code next}
   */
  public static RejectedOverview of(
      Stream<JsonNode> documents, @Nullable String reason, @Nullable String after, int limit) {
    RejectedOverview overview = new RejectedOverview(reason, after, limit);
    documents.forEachOrdered(overview::add);
    return overview;
  }

  private void add(JsonNode document) {
    String group = Failure.generalize(document.path("reason").asText());
    Position position = new Position(document.path("seq").asLong(), document.path("_id").asText());
    seqsByReason
        .computeIfAbsent(group, unused -> new LongSummaryStatistics())
        .accept(position.seq());
    if ((reason == null || reason.equals(group))
        && (after == null || Position.NEWEST_FIRST.compare(position, after) > 0)) {
      page.put(position, document.<ObjectNode>deepCopy().put("group", group));
      if (page.size() > limit) {
        page.pollLastEntry();
        hasMore = true;
      }
    }
  }

  /** Each document has gained its {@code group}: its reason without numbers and ids. */
  public RejectedMessages.Page page() {
    return new RejectedMessages.Page(
        List.copyOf(page.values()), hasMore ? page.lastKey().cursor() : null);
  }

  /** How many messages there are in all groups. */
  public long total() {
    return seqsByReason.values().stream().mapToLong(LongSummaryStatistics::getCount).sum();
  }

  /** The largest groups, the largest first. */
  public List<ObjectNode> groups() {
    return seqsByReason.entrySet().stream()
        .sorted(
            Comparator.<Map.Entry<String, LongSummaryStatistics>>comparingLong(
                    it -> -it.getValue().getCount())
                .thenComparing(Map.Entry::getKey))
        .limit(MOST_GROUPS)
        .map(
            it ->
                Json.object()
                    .put("reason", it.getKey())
                    .put("count", it.getValue().getCount())
                    .put("first", time(it.getValue().getMin()))
                    .put("last", time(it.getValue().getMax())))
        .toList();
  }

  private static String time(long seq) {
    return Instant.ofEpochMilli(seq / 1_000).toString();
  }
}

package io.amqprelay.store.read;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.google.common.hash.Hashing;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.index.Block;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * One count. It sums up in memory while the values are few. Otherwise it finds the largest values
 * by their hashes on disk, and then sums up only those. Used once.
 */
final class Counting {
  private static final int MOST_GROUPS = 50_000;

  /** Of all the groups' values together. It bounds the answer too, which repeats them. */
  private static final int MOST_CHARACTERS = 2_000_000;

  private static final int MOST_TIMES = 10_000;

  private static final class Sum {
    long count;
    long first = Long.MAX_VALUE;
    long last = Long.MIN_VALUE;
  }

  private record Key(long time, JsonNode value) {}

  /** Takes messages that have one time and one value, and returns whether to go on. */
  private interface Sink {
    boolean add(Key key, long messages, long first, long last);
  }

  private final CountQuery query;
  private final Iterable<MessageRun> runs;
  private final LongConsumer progress;
  private final Map<Key, Sum> sums = new HashMap<>();
  private long characters;
  private long count;
  private long unjudged;
  private long other;
  private boolean stopped;

  Counting(CountQuery query, Iterable<MessageRun> runs, LongConsumer progress) {
    this.query = query;
    this.runs = runs;
    this.progress = progress;
  }

  MessageCount run() {
    if (!pass(this::sum)) {
      checkTimes();
      sums.clear();
      characters = 0;
      Set<Long> largest;
      try (HashCounts hashes = new HashCounts()) {
        pass(
            (key, messages, first, last) -> {
              hashes.add(hash(key.value));
              return true;
            });
        largest = hashes.largest(query.limit());
      }
      Sink onlyLargest =
          (key, messages, first, last) -> {
            if (largest.contains(hash(key.value))) {
              return sum(key, messages, first, last);
            }
            other += messages;
            return true;
          };
      if (!pass(onlyLargest)) {
        throw new ConfigException(
            "the answer would have over %,d groups, or %,d characters in their values; give a longer per, a lower limit or a shorter time"
                .formatted(MOST_GROUPS, MOST_CHARACTERS));
      }
    }
    checkTimes();
    return result();
  }

  private void checkTimes() {
    if (sums.keySet().stream().map(Key::time).distinct().count() > MOST_TIMES) {
      throw new ConfigException(
          "per",
          "makes over %,d spans; give a longer one, or a shorter time with since"
              .formatted(MOST_TIMES));
    }
  }

  private boolean sum(Key key, long messages, long first, long last) {
    Sum sum = sums.computeIfAbsent(key, unused -> new Sum());
    if (sum.count == 0) {
      characters += (key.value.isTextual() ? key.value.textValue() : key.value.toString()).length();
    }
    sum.count += messages;
    sum.first = Math.min(sum.first, first);
    sum.last = Math.max(sum.last, last);
    return sums.size() <= MOST_GROUPS && characters <= MOST_CHARACTERS;
  }

  private static long hash(JsonNode value) {
    return Hashing.murmur3_128()
        .hashUnencodedChars(value.isTextual() ? '"' + value.textValue() : value.toString())
        .asLong();
  }

  /** Reads the selection once, and returns whether the sink took all of it. */
  private boolean pass(Sink sink) {
    count = 0;
    unjudged = 0;
    stopped = false;
    for (MessageRun run : runs) {
      Block block = run.whole();
      long whole = block == null ? -1 : bySummary(block);
      if (block != null && whole > 0) {
        count += whole;
        stopped =
            !sink.add(
                new Key(timeOf(block.least()), NullNode.getInstance()),
                whole,
                block.least(),
                block.most());
      } else if (whole < 0) {
        run.reader().forEach(message -> judge(message, sink));
      }
      progress.accept(block == null ? 0 : block.size());
      if (stopped) {
        return false;
      }
    }
    return true;
  }

  /**
   * How many of a block's messages count, if they are all of one group and its summary tells; else
   * -1.
   */
  private long bySummary(Block block) {
    Selection selection = query.selection();
    if (query.by() != null
        || !selection.isByFeedsAndDates()
        || timeOf(block.least()) != timeOf(block.most())) {
      return -1;
    } else if (selection.takesAnyFeed()) {
      return block.size();
    }
    return block.hasOneFeedForEach()
        ? requireNonNull(block.feedCounts()).entrySet().stream()
            .filter(it -> selection.takesFeed(it.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum()
        : -1;
  }

  private boolean judge(MessageContent message, Sink sink) {
    // Lets the caller stop a long run.
    progress.accept(0);
    Verdict verdict = StoredMessage.judge(query.selection(), message);
    if (!verdict.matches()) {
      unjudged += verdict.failure() == null ? 0 : 1;
      return true;
    }
    count++;
    Collection<JsonNode> values =
        query.by() == null ? List.of() : query.by().apply(query.selection().visiblePart(message));
    long time = timeOf(message.seq());
    for (JsonNode value : values.isEmpty() ? List.of(NullNode.getInstance()) : values) {
      stopped |= !sink.add(new Key(time, value), 1, message.seq(), message.seq());
    }
    return !stopped;
  }

  private long timeOf(long seq) {
    return query.per() == null ? 0 : query.per().startOf(seq);
  }

  private MessageCount result() {
    if (query.by() == null && query.per() == null) {
      return new MessageCount(count, List.of(), 0, unjudged);
    }
    Map<JsonNode, Long> totals = new HashMap<>();
    sums.forEach((key, sum) -> totals.merge(key.value, sum.count, Long::sum));
    Map<JsonNode, Integer> ranks = new HashMap<>();
    totals.entrySet().stream()
        .sorted(
            Map.Entry.<JsonNode, Long>comparingByValue()
                .reversed()
                .thenComparing(it -> it.getKey().asText()))
        .limit(query.limit())
        .forEachOrdered(it -> ranks.put(it.getKey(), ranks.size()));
    totals.forEach((value, total) -> other += ranks.containsKey(value) ? 0 : total);
    List<MessageCount.Group> groups =
        sums.entrySet().stream()
            .filter(it -> ranks.containsKey(it.getKey().value))
            .sorted(
                Map.Entry.comparingByKey(
                    Comparator.comparingLong(Key::time)
                        .thenComparingInt(key -> requireNonNull(ranks.get(key.value)))))
            .map(
                it ->
                    new MessageCount.Group(
                        query.per() == null ? null : Instant.ofEpochSecond(it.getKey().time),
                        it.getKey().value,
                        it.getValue().count,
                        it.getValue().first,
                        it.getValue().last))
            .toList();
    return new MessageCount(count, groups, other, unjudged);
  }
}

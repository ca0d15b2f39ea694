package io.amqprelay.store.index;

import io.amqprelay.message.select.MessageContent;
import io.amqprelay.store.StoredMessage;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some messages in the order of their {@code seq}s and ids. Immutable, and never empty. Its methods
 * may read from CouchDB.
 */
public abstract sealed class Block permits OpenBlock, PackedBlock {
  /** The least {@code seq}. */
  public abstract long least();

  public abstract long most();

  public abstract int size();

  abstract BlockSummary summary();

  abstract List<IndexKey> keys();

  /** By row. They are unpacked when the first is asked for. */
  abstract IntFunction<byte[]> envelopes();

  abstract IntFunction<byte[]> bodies();

  /** How many messages each feed has; null if there are many feeds, or that is not summed up. */
  public @Nullable Map<String, Integer> feedCounts() {
    return summary().feedCounts();
  }

  /** Whether each message is in one feed only, as far as {@link #feedCounts} shows. */
  public boolean hasOneFeedForEach() {
    Map<String, Integer> counts = feedCounts();
    return counts != null && counts.values().stream().mapToInt(it -> it).sum() == size();
  }

  List<IndexEntry> entries() {
    List<IndexKey> keys = keys();
    IntFunction<byte[]> envelopes = envelopes();
    IntFunction<byte[]> bodies = bodies();
    return IntStream.range(0, keys.size())
        .mapToObj(row -> new IndexEntry(keys.get(row), envelopes.apply(row), bodies.apply(row)))
        .toList();
  }

  /**
   * Hands over at least the messages that a filter's selection takes or cannot judge, until {@code
   * each} returns false.
   *
   * @param documents reads a message whose body the block does not hold
   */
  public void forEach(
      BlockFilter filter,
      boolean descending,
      Function<String, StoredMessage> documents,
      Predicate<MessageContent> each) {
    BlockSummary summary = summary();
    boolean mayHaveWords = summary.mayHaveWords(filter.conditionWords());
    if (!filter.mayCover(summary) || (!mayHaveWords && summary.allJson())) {
      return;
    }
    List<IndexKey> keys = keys();
    IntFunction<byte[]> envelopes = envelopes();
    IntFunction<byte[]> bodies = bodies();
    for (int i = 0; i < keys.size(); i++) {
      int row = descending ? keys.size() - 1 - i : i;
      IndexKey key = keys.get(row);
      IndexedMessage message = new IndexedMessage(key, envelopes, bodies, row, documents);
      // A body that is not JSON is handed over all the same, to be counted as unjudged.
      boolean ruledOut =
          key.body().isJson()
              && !(mayHaveWords
                  && (filter.conditionWords().isEmpty()
                      || message.mayHaveWords(filter.conditionWords())));
      if (!ruledOut && !each.test(message)) {
        return;
      }
    }
  }
}

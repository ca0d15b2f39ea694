package io.amqprelay.store.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.WordSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a block may have, so that most blocks are never opened. Immutable.
 *
 * @param feedCounts null if the block has many feeds
 * @param allJson whether every body is JSON
 * @param allWords whether {@code terms} has every word of the block
 * @param terms the words, and with a prefix that no word has the ids and the feeds; null if nothing
 *     is known
 */
record BlockSummary(
    @Nullable Map<String, Integer> feedCounts,
    boolean allJson,
    boolean allWords,
    @Nullable BloomFilter<CharSequence> terms) {
  static final BlockSummary UNKNOWN = new BlockSummary(null, false, false, null);
  static final Funnel<CharSequence> FUNNEL = Funnels.unencodedCharsFunnel();

  private static final String DEAD_LETTERS = "has:dead letters";
  private static final int LISTED_FEEDS = 64;
  private static final double FALSE_POSITIVES = 0.001;
  private static final int WORDS_BYTES = 12 << 20;

  static BlockSummary of(OpenBlock block) {
    Map<String, Integer> feeds = new HashMap<>();
    WordSet words = new WordSet(WORDS_BYTES);
    List<String> others = new ArrayList<>();
    List<IndexKey> keys = block.keys();
    for (int row = 0; row < keys.size(); row++) {
      IndexedMessage message =
          new IndexedMessage(
              keys.get(row),
              block.envelopes(),
              block.bodies(),
              row,
              id -> {
                throw new IllegalStateException("a summary is made from the block alone");
              });
      message.feeds().forEach(feed -> feeds.merge(feed, 1, Integer::sum));
      message.addWordsTo(words);
      others.addAll(termsOfId(message.id()));
      for (String property : List.of("correlation_id", "message_id")) {
        JsonNode value = message.envelope().path("properties").path(property);
        if (value.isTextual()) {
          others.add(termOfProperty(property, value.textValue()));
        }
      }
    }
    if (keys.stream().anyMatch(it -> it.failure() != null)) {
      others.add(DEAD_LETTERS);
    }
    if (feeds.size() > LISTED_FEEDS) {
      feeds.keySet().stream()
          .flatMap(
              feed ->
                  Stream.concat(
                      Stream.of(termOfFeed(feed)),
                      Splitter.on('.').splitToStream(feed).map(BlockSummary::termOfFeedWord)))
          .distinct()
          .forEach(others::add);
    }
    BloomFilter<CharSequence> terms =
        BloomFilter.create(FUNNEL, words.words().size() + others.size(), FALSE_POSITIVES);
    Iterables.concat(words.words(), others).forEach(terms::put);
    return new BlockSummary(
        feeds.size() > LISTED_FEEDS ? null : feeds,
        keys.stream().allMatch(it -> it.body().isJson()),
        words.isComplete()
            && keys.stream().noneMatch(it -> it.body() == IndexKey.BodyKind.TOO_MANY_WORDS),
        terms);
  }

  /**
   * A step of changes asks for thousands of ids. With two terms for each, it seldom opens a block
   * in vain.
   */
  private static List<String> termsOfId(String id) {
    return List.of("id:" + id, "id again:" + id);
  }

  private static String termOfProperty(String name, String value) {
    return name + ":" + value;
  }

  private static String termOfFeed(String feed) {
    return "feed:" + feed;
  }

  private static String termOfFeedWord(String word) {
    return "feed word:" + word;
  }

  private boolean mayHave(String term) {
    return terms == null || terms.mightContain(term);
  }

  boolean mayHaveDeadLetters() {
    return mayHave(DEAD_LETTERS);
  }

  boolean mayHaveId(String id) {
    return termsOfId(id).stream().allMatch(this::mayHave);
  }

  /** True for a null value. */
  boolean mayHaveProperty(String name, @Nullable String value) {
    return value == null || mayHave(termOfProperty(name, value));
  }

  boolean mayHaveWords(Collection<String> words) {
    return !allWords || words.stream().allMatch(this::mayHave);
  }

  boolean mayHaveFeedOf(Selection selection) {
    if (feedCounts != null) {
      return feedCounts.keySet().stream().anyMatch(selection::takesFeed);
    }
    return selection.takesAnyFeed()
        || selection.feeds().stream().anyMatch(feed -> mayHave(termOfFeed(feed)))
        || selection.patterns().stream()
            .anyMatch(
                pattern ->
                    pattern.literalWords().stream()
                        .allMatch(word -> mayHave(termOfFeedWord(word))));
  }
}

package io.amqprelay.store.index;

import io.amqprelay.message.select.Selection;
import java.util.Set;

/**
 * A selection, as it is set against the summaries of blocks.
 *
 * @param conditionWords see {@link Selection#wordsOfConditions}
 */
public record BlockFilter(Selection selection, Set<String> conditionWords) {
  public BlockFilter(Selection selection) {
    this(selection, selection.wordsOfConditions());
  }

  /** Whether the block may have a message with the selection's feeds, ids and search. */
  boolean mayCover(BlockSummary summary) {
    Selection.Ids ids = selection.ids();
    return (selection.deadLetters() == null || summary.mayHaveDeadLetters())
        && selection.search().mayBeIn(summary::mayHaveWords)
        && summary.mayHaveProperty("correlation_id", ids.correlationId())
        && summary.mayHaveProperty("message_id", ids.messageId())
        && (ids.documents().isEmpty() || ids.documents().stream().anyMatch(summary::mayHaveId))
        && summary.mayHaveFeedOf(selection);
  }
}

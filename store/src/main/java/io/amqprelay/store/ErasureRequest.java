package io.amqprelay.store;

import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Verdict;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * What is to be erased.
 *
 * @param tombstones whether what is left of deleted documents goes too
 * @param dryRun whether only to report, which needs no more than a member's rights
 * @param read gets the number of further documents that were read
 * @param step gets what the erasure starts to wait for, in words that name no message
 */
public record ErasureRequest(
    Selection selection,
    boolean tombstones,
    boolean dryRun,
    Rejected rejected,
    LongConsumer read,
    Consumer<String> step) {
  /** The messages that were meant for the store, and were set aside. */
  public interface Rejected {
    String database();

    Verdict judge(StoredMessage rejected);

    /**
     * Removes what the selected ones have outside CouchDB. It is called while their documents still
     * exist.
     */
    void discardOutside();
  }
}

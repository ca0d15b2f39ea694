package io.amqprelay.store.index;

import io.amqprelay.store.changes.ChangeFeed;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An index as a process holds it: a saved head, and the content with any later changes. Immutable.
 *
 * @param lists the saved documents that each name many of the head's blocks, by those blocks' ids
 */
record IndexState(
    IndexHead head, IndexCipher cipher, Map<List<String>, String> lists, IndexContent content) {
  IndexState with(IndexContent later) {
    return new IndexState(head, cipher, lists, later);
  }

  long updates() {
    return ChangeFeed.updates(content.position());
  }

  /** Whether both come from one index, and have taken in the same purges. */
  boolean sharesPastWith(IndexHead other) {
    return head.source().equals(other.source()) && head.purges() == other.purges();
  }

  /** The ids of the documents that it needs. */
  Set<String> documentIds() {
    Set<String> ids = new HashSet<>(lists.values());
    ids.add(IndexHead.ID);
    content.packed().forEach(block -> ids.add(block.id()));
    return ids;
  }
}

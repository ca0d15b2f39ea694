package io.amqprelay.relay.transfer;

import io.amqprelay.client.concurrent.ReadAhead;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a selection, oldest first. Its end is fixed before it starts, so it ends however
 * fast new messages are stored. It holds two pages at most. Not thread-safe.
 */
public final class SelectionPass {
  private final MessageStore store;
  private final PageQuery first;
  private final long lastSeq;
  private long unjudged;

  /** From after a position, or from the start, up to and including {@code lastSeq}. */
  public SelectionPass(
      MessageStore store, Selection selection, @Nullable Cursor after, long lastSeq) {
    this.store = store;
    this.first = new PageQuery(selection, PageQuery.MAX_LIMIT, after, false);
    this.lastSeq = lastSeq;
  }

  /** Ends at the newest message that is stored now. No clock is asked, since relays' differ. */
  public static SelectionPass upToNewest(MessageStore store, Selection selection) {
    // With the conditions on content, finding the newest could take as long as the pass.
    Selection indexed =
        selection.withFilter(Filter.ALL).withWhere(Where.ALL).withSearch(Search.NONE);
    for (MessagePage page : store.pages(new PageQuery(indexed, 1, null, true))) {
      if (!page.messages().isEmpty()) {
        return new SelectionPass(store, selection, null, page.messages().get(0).seq());
      }
    }
    return new SelectionPass(store, selection, null, Long.MIN_VALUE);
  }

  public long lastSeq() {
    return lastSeq;
  }

  /** How many messages were left out so far because the {@code where} failed on them. */
  public long unjudged() {
    return unjudged;
  }

  /**
   * Hands over each message until {@code each} returns false, and returns whether it reached the
   * end.
   */
  public boolean forEachWhile(Predicate<StoredMessage> each) {
    return forEachPageWhile(page -> page.stream().allMatch(each));
  }

  /** Like {@link #forEachWhile}, a page at a time. The next page is read meanwhile. */
  public boolean forEachPageWhile(Predicate<List<StoredMessage>> each) {
    Iterator<MessagePage> pages = store.pages(first).iterator();
    ReadAhead<MessagePage> coming = new ReadAhead<>(pages::next);
    while (coming != null) {
      MessagePage page = coming.get();
      Cursor next = page.next();
      coming = next == null || next.seq() > lastSeq ? null : new ReadAhead<>(pages::next);
      unjudged += page.unjudged();
      if (!each.test(page.messages().stream().filter(it -> it.seq() <= lastSeq).toList())) {
        return false;
      }
    }
    return true;
  }
}

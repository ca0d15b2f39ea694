package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.ReadAhead;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.where.Where;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import java.util.Iterator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a selection, oldest first. Its end is fixed before it starts, so it ends however
 * fast new messages are stored. It holds two pages at most. Not thread-safe.
 */
public final class SelectionPass {
  private final Feeds feeds;
  private final FeedQuery first;
  private final long lastSeq;
  private long unjudged;

  /** From after a position, or from the start, up to and including {@code lastSeq}. */
  SelectionPass(Feeds feeds, Selection selection, @Nullable Cursor after, long lastSeq) {
    this.feeds = feeds;
    this.first = new FeedQuery(selection, Feeds.PAGE_LIMIT, after, false);
    this.lastSeq = lastSeq;
  }

  /** Ends at the newest message that is stored now. No clock is asked, since relays' differ. */
  public static SelectionPass upToNewest(Feeds feeds, Selection selection) {
    // With the conditions on content, finding the newest could take as long as the pass.
    Selection indexed = selection.withFilter(Filter.ALL).withWhere(Where.ALL);
    for (Feeds.Page page : feeds.pages(new FeedQuery(indexed, 1, null, true))) {
      if (!page.messages().isEmpty()) {
        return new SelectionPass(feeds, selection, null, position(page.messages().get(0)).seq());
      }
    }
    return new SelectionPass(feeds, selection, null, Long.MIN_VALUE);
  }

  static Cursor position(JsonNode message) {
    return new Cursor(message.path("seq").asLong(), message.path("_id").asText());
  }

  Feeds feeds() {
    return feeds;
  }

  long lastSeq() {
    return lastSeq;
  }

  /** How many messages were left out so far because the {@code where} failed on them. */
  public long unjudged() {
    return unjudged;
  }

  /**
   * Hands over each message until {@code each} returns false, and returns whether it reached the
   * end. The next page is read meanwhile.
   */
  boolean forEachWhile(Predicate<JsonNode> each) {
    Iterator<Feeds.Page> pages = feeds.pages(first).iterator();
    ReadAhead<Feeds.Page> coming = new ReadAhead<>(pages::next);
    while (coming != null) {
      Feeds.Page page = coming.get();
      Cursor next = page.next();
      coming = next == null || next.seq() > lastSeq ? null : new ReadAhead<>(pages::next);
      unjudged += page.unjudged();
      for (JsonNode message : page.messages()) {
        if (position(message).seq() > lastSeq) {
          return true;
        } else if (!each.test(message)) {
          return false;
        }
      }
    }
    return true;
  }
}

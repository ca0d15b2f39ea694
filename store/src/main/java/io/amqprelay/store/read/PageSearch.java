package io.amqprelay.store.read;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.DocumentSize;
import io.amqprelay.store.periods.Period;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds one page. It opens databases and runs in the order of their first positions, until the next
 * cannot improve the page or its time is up. It holds only the best positions, however the runs
 * overlap. Used once.
 */
final class PageSearch {
  static final int PAGE_BYTES = 4 << 20;
  private static final long SMALL_BYTES = 32 << 10;

  /** Enough for the default page, and to see how large the documents are. */
  private static final int FIRST_BATCH = 10;

  /** A database or a run that is not read yet, and the position before its first message. */
  private record Pending(Cursor start, Runnable read) {}

  private final PageQuery query;
  private final PageRange range;
  private final Comparator<Cursor> order;
  private Deadline deadline;
  private final PriorityQueue<Pending> pending;

  /** One more than the page takes, which shows that there is a next page. */
  private final NavigableMap<Cursor, Database> found;

  private final LongStream.Builder unjudged = LongStream.builder();

  /** The last position that was searched, once the time is up. */
  private @Nullable Cursor searchedTo;

  private final List<StoredMessage> messages = new ArrayList<>();
  private boolean hasRead;
  private int fetched;
  private long bytes;

  PageSearch(PageQuery query, PageRange range, Deadline deadline) {
    this.query = query;
    this.range = range;
    this.deadline = deadline;
    order = range.order();
    pending = new PriorityQueue<>(Comparator.comparing(Pending::start, order));
    found = new TreeMap<>(order);
  }

  MessagePage read(List<DatabaseReader> databases) {
    for (DatabaseReader database : databases) {
      pending.add(new Pending(database.range().start(), () -> open(database)));
    }
    for (Pending next = pending.poll();
        next != null && isWanted(next.start);
        next = pending.poll()) {
      if (deadline.passed() && hasRead && isProgress(next.start)) {
        searchedTo = next.start;
        break;
      }
      next.read.run();
    }
    if (searchedTo != null) {
      found.tailMap(searchedTo, false).clear();
    }
    List<Cursor> positions = found.keySet().stream().limit(query.limit()).toList();
    fetch(positions);
    boolean isFull = fetched < found.size();
    Cursor next = isFull ? positions.get(fetched - 1) : searchedTo;
    return new MessagePage(
        messages,
        next,
        isFull || next == null ? null : Period.timeOf(next.seq()),
        unjudged
            .build()
            .filter(seq -> next == null || order.compare(new Cursor(seq, next.id()), next) <= 0)
            .count());
  }

  /** Whether a page that ends here leaves the next one less to search. */
  private boolean isProgress(Cursor end) {
    return order.compare(end, range.start()) > 0
        && (query.cursor() == null || order.compare(end, query.cursor()) > 0);
  }

  /**
   * Without an index, each page reads the whole database before it can search. A page therefore
   * searches for at least as long as that took, or a long search would do little but read.
   */
  private void open(DatabaseReader database) {
    long began = deadline.clock().nanos();
    database.runs(query.selection(), query.limit()).forEach(this::add);
    long now = deadline.clock().nanos();
    if (!hasRead && now + (now - began) - deadline.nanos() > 0) {
      deadline = new Deadline(deadline.clock(), now + (now - began));
    }
  }

  private void add(MessageRun run) {
    pending.add(
        new Pending(
            run.range().start(),
            () -> {
              hasRead = true;
              run.reader().forEach(message -> judge(message, run.db()));
            }));
  }

  private boolean isWanted(Cursor position) {
    return (searchedTo == null || order.compare(position, searchedTo) <= 0)
        && (found.size() <= query.limit() || order.compare(position, found.lastKey()) < 0);
  }

  /** Returns whether to read on in the run. */
  private boolean judge(MessageContent message, Database db) {
    Cursor position = Cursor.of(message);
    if (!isWanted(position)) {
      return false;
    }
    // A cursor holds an id, and one who may read only some feeds must not get it from another.
    else if (!query.selection().covers(message)) {
      return true;
    }
    Verdict verdict = StoredMessage.judge(query.selection(), message);
    if (verdict.matches()) {
      found.put(position, db);
      if (found.size() > query.limit() + 1) {
        found.pollLastEntry();
      }
    } else if (verdict.failure() != null) {
      unjudged.add(message.seq());
    }
    if (!query.selection().isByFeedsAndDates() && searchedTo == null && deadline.passed()) {
      searchedTo = position;
    }
    return true;
  }

  /** Reads the documents, each time as many of one database as are likely to fit the page. */
  private void fetch(List<Cursor> positions) {
    while (fetched < positions.size() && bytes < PAGE_BYTES) {
      Database db = requireNonNull(found.get(positions.get(fetched)));
      List<String> ids =
          positions.stream()
              .skip(fetched)
              .takeWhile(it -> db.equals(found.get(it)))
              .limit(fetched == 0 ? FIRST_BATCH : PageQuery.MAX_LIMIT)
              .map(Cursor::id)
              .toList();
      Predicate<JsonNode> take =
          document -> take(new StoredMessage(document, db), positions.get(fetched++));
      if (bytes < fetched * SMALL_BYTES) {
        db.queries().smallDocumentsWithIds(ids, take);
      } else {
        db.queries().documentsWithIds(ids, take);
      }
    }
  }

  /**
   * A message may have been edited or purged since the index saw it. Returns whether the page has
   * room.
   */
  private boolean take(StoredMessage message, Cursor position) {
    boolean isFirst = Revisions.of(message.document()).startsWith("1-");
    if (message.seq() == position.seq()
        && query.selection().covers(message)
        && (isFirst || StoredMessage.judge(query.selection(), message).matches())) {
      messages.add(message);
      bytes += DocumentSize.of(message.document());
    }
    return bytes < PAGE_BYTES;
  }
}

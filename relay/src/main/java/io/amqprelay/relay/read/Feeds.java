package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.relay.index.FeedWindow;
import io.amqprelay.relay.index.RecentWrites;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.PeriodList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The feeds under one database name. A query's memory does not grow with the database. Thread-safe.
 */
public final class Feeds {
  public static final int PAGE_LIMIT = 1_000;

  /** The most messages that one page looks at. */
  public static final int SCAN_LIMIT = 10_000;

  private final FeedDatabases databases;

  /**
   * Some messages of a selection. A page may be short or even empty, where it meets the scan limit
   * or its messages are large: only a null {@code next} means that there are no more.
   *
   * @param messages a field of over 20,000 tokens is held as JSON text, and can only be written out
   * @param scanned how many documents were looked at
   * @param metScanLimit whether the scan limit ended it before it was full
   * @param unjudged how many were left out because a condition failed on them
   */
  public record Page(
      List<JsonNode> messages,
      @Nullable Cursor next,
      int scanned,
      boolean metScanLimit,
      int unjudged) {}

  /** A feed, and how many messages it has. */
  public record Count(String feed, long count) {}

  /** Some feeds in the order of their names' bytes; {@code next} is null at the end. */
  public record Listing(List<Count> feeds, @Nullable Cursor next) {}

  /** Of this one database, for a process that writes no messages. */
  public Feeds(Database db) {
    this(new FeedDatabases(new IndexedDatabase(db, new RecentWrites(), true, false), null, false));
  }

  Feeds(FeedDatabases databases) {
    this.databases = databases;
  }

  public Page page(FeedQuery query) {
    return IndexFallback.read(distrust -> new PageScan(query, candidates(query, distrust)).read());
  }

  private CandidateMerge candidates(FeedQuery query, @Nullable String distrust) {
    PeriodList list = databases.list();
    Instant now = Instant.now();
    PageRange range = PageRange.of(query).within(list.oldestSeq(now), Long.MAX_VALUE);
    List<CandidateMerge.Deferred> sources = new ArrayList<>();
    if (!range.isEmpty()) {
      IndexedDatabase plain = databases.plain();
      Supplier<List<Iterator<Candidate>>> inPlain =
          list.periods().isEmpty()
              ? () -> plain.candidates(query.selection(), range, query.limit(), distrust)
              : () -> unlessGone(plain, query, range, distrust);
      sources.add(new CandidateMerge.Deferred(range.start(), inPlain));
    }
    for (Period period : list.kept(now)) {
      PageRange part = range.within(Period.seqOf(period.start()), Period.seqOf(period.end()) - 1);
      if (!part.isEmpty()) {
        sources.add(
            new CandidateMerge.Deferred(
                part.start(), () -> unlessGone(databases.of(period), query, part, distrust)));
      }
    }
    return new CandidateMerge(sources, range.order());
  }

  /** A database that has been deleted must not hide the others. */
  private static List<Iterator<Candidate>> unlessGone(
      IndexedDatabase database, FeedQuery query, PageRange range, @Nullable String distrust) {
    return FeedDatabases.unlessGone(
        database.db(),
        () -> database.candidates(query.selection(), range, query.limit(), distrust),
        List.of());
  }

  /**
   * The query's page and all that follow it. Each is read only when it is asked for, so a selection
   * of any size takes the memory of one page.
   */
  public Iterable<Page> pages(FeedQuery first) {
    return () ->
        new Iterator<>() {
          private @Nullable FeedQuery next = first;

          @Override
          public boolean hasNext() {
            return next != null;
          }

          @Override
          public Page next() {
            if (next == null) {
              throw new NoSuchElementException();
            }
            Page page = page(next);
            next = page.next() == null ? null : first.withCursor(page.next());
            return page;
          }
        };
  }

  /** Like {@link #page}, but empty where no listener has stored anything under this name yet. */
  public Page pageOrEmpty(FeedQuery query) {
    return orIfUnused(() -> page(query), new Page(List.of(), null, 0, false, 0));
  }

  private static <T> T orIfUnused(Supplier<T> read, T empty) {
    try {
      return read.get();
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return empty;
      }
      throw e;
    }
  }

  /** The database name that these feeds are under. */
  public String name() {
    return databases.plain().db().name();
  }

  /** Follows a feed's messages that are stored from now on. */
  public FeedFollower follow(String feed) {
    return follow(Selection.ofFeed(feed));
  }

  public FeedFollower follow(Selection selection) {
    return FeedFollower.fromNow(databases, selection);
  }

  /** Goes on from a {@link FeedFollower#position}. A wrong one fails the first step with 400. */
  public FeedFollower resume(Selection selection, String position) {
    return FeedFollower.from(databases, selection, position);
  }

  /** Whether a stored document is selected. It may read the document's attachment. */
  public boolean selects(Selection selection, JsonNode document) {
    return judge(selection, document, databases.holding(document)).matches();
  }

  /** Whether a document of this database is selected, whatever its age. */
  public static Verdict judge(Selection selection, JsonNode document, Database from) {
    if (!selection.covers(document)) {
      return Verdict.NO_MATCH;
    }
    Supplier<@Nullable BodyText> body = () -> new StoredMessage(document, from).body().text();
    Visibility visibility = selection.visibility();
    try {
      return visibility == null
          ? selection.conditions().judge(document, body)
          : visibility.judge(selection.conditions(), document, body);
    } catch (CouchException e) {
      // It can be deleted between the reads of its document and of its attachment.
      if (e.isDeleted()) {
        return Verdict.NO_MATCH;
      }
      throw e;
    }
  }

  /** The message with this {@code _id}; null if there is none. */
  public @Nullable StoredMessage message(String id) {
    PeriodList list = databases.list();
    for (IndexedDatabase database : databases.all(list)) {
      JsonNode document = orIfUnused(() -> database.document(id), MissingNode.getInstance());
      if (Selection.ALL.covers(document)
          && list.shows(document.path("seq").asLong(), Instant.now())) {
        return new StoredMessage(document, database.db());
      }
    }
    return null;
  }

  /**
   * A page's message with the way to its attachments; null if it has been deleted since. Its id
   * alone would not do: two periods can each hold a message with that id.
   */
  public @Nullable StoredMessage withAttachments(JsonNode message) {
    Database db = databases.holding(message);
    return db.read(message.path("_id").asText()) == null ? null : new StoredMessage(message, db);
  }

  /** How many messages a feed has. */
  public long count(String feed) {
    return counts(new FeedWindow(feed, feed, 1)).getOrDefault(feed, 0L);
  }

  /**
   * Lists up to {@code limit} feeds, at most {@link #PAGE_LIMIT}, that start with the prefix, after
   * an earlier listing's. It is short where all messages of a feed have been deleted.
   */
  public Listing list(String prefix, @Nullable Cursor after, int limit) {
    int most = Math.max(1, Math.min(limit, PAGE_LIMIT));
    // No name lies between a name and the same with a NUL.
    String from = after == null ? "" : after.id() + "\0";
    NavigableMap<String, Long> counts = counts(new FeedWindow(prefix, from, most + 1));
    Cursor next = null;
    if (counts.size() > most) {
      counts.pollLastEntry();
      next = new Cursor(0, counts.lastKey());
    }
    return new Listing(
        counts.entrySet().stream()
            .filter(it -> it.getValue() > 0)
            .map(it -> new Count(it.getKey(), it.getValue()))
            .toList(),
        next);
  }

  private NavigableMap<String, Long> counts(FeedWindow window) {
    NavigableMap<String, Long> sums = FeedWindow.noCounts();
    PeriodList list = databases.list();
    Instant now = Instant.now();
    long oldest = list.oldestSeq(now);
    addCounts(databases.plain(), list.keep() == null ? null : oldest, window, sums);
    for (Period period : list.kept(now)) {
      boolean isWhole = Period.seqOf(period.start()) >= oldest;
      addCounts(databases.of(period), isWhole ? null : oldest, window, sums);
    }
    return sums;
  }

  /** {@code oldest} is null where none of the database's messages has expired. */
  private static void addCounts(
      IndexedDatabase database,
      @Nullable Long oldest,
      FeedWindow window,
      NavigableMap<String, Long> sums) {
    IndexFallback.Attempt<NavigableMap<String, Long>> count =
        distrust ->
            oldest == null
                ? database.counts(window, distrust)
                : database.countsFrom(oldest, window, distrust);
    orIfUnused(() -> IndexFallback.read(count), FeedWindow.noCounts())
        .forEach((feed, number) -> window.add(sums, feed, number));
  }
}

package io.amqprelay.store.read;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.changes.DocumentSize;
import io.amqprelay.store.index.IndexMismatchException;
import io.amqprelay.store.index.IndexRegistry;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.periods.PeriodList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reads under one database name, across the plain database and the periods that are kept. A
 * query's memory does not grow with the store. Thread-safe.
 */
public final class StoreReader {
  private final PeriodDatabases periods;
  private final IndexRegistry indexes;
  private final Supplier<RelaySettings> settings;

  public StoreReader(
      PeriodDatabases periods, IndexRegistry indexes, Supplier<RelaySettings> settings) {
    this.periods = periods;
    this.indexes = indexes;
    this.settings = settings;
  }

  public PeriodList list() {
    return periods.current(settings.get().retention().containsKey(periods.name()));
  }

  /**
   * Runs a query on the databases that a range touches: the plain one, and then the periods from
   * the newest.
   */
  private <T> T read(PageRange whole, Function<List<DatabaseReader>, T> query) {
    return IndexFallback.read(
        distrust -> {
          PeriodList list = list();
          Instant now = periods.clock().instant();
          PageRange range = whole.within(list.oldestSeq(now), Long.MAX_VALUE);
          boolean warm = !settings.get().lazyFeedView();
          List<DatabaseReader> databases =
              new ArrayList<>(
                  List.of(new DatabaseReader(indexes.of(periods.plain()), range, warm, distrust)));
          for (Period period : Lists.reverse(list.kept(now))) {
            PageRange part =
                range.within(Period.seqOf(period.start()), Period.seqOf(period.end()) - 1);
            if (!part.isEmpty()) {
              databases.add(
                  new DatabaseReader(indexes.of(periods.database(period)), part, warm, distrust));
            }
          }
          try {
            return query.apply(range.isEmpty() ? List.of() : databases);
          } catch (IndexMismatchException e) {
            databases.forEach(it -> it.index().forget());
            throw e;
          }
        });
  }

  public @Nullable StoredMessage get(String id) {
    return read(
            PageRange.of(Selection.ALL, null, true),
            databases ->
                databases.stream()
                    .flatMap(
                        it ->
                            CouchException.unlessNoDatabase(
                                    () -> Stream.of(it.document(id)), Stream.<StoredMessage>empty())
                                .filter(
                                    message ->
                                        !message.feeds().isEmpty() && it.range().contains(message)))
                    .findFirst())
        .orElse(null);
  }

  public MessagePage page(PageQuery query) {
    Deadline deadline = periods.clock().in(MessagePage.TIME_LIMIT);
    MessagePage page = search(query, deadline);
    // The index had messages that were purged since. A page that large messages have filled is left
    // as it is.
    while (page.next() != null
        && page.searchedTo() == null
        && page.messages().size() < query.limit()
        && !deadline.passed()
        && page.messages().stream().mapToLong(it -> DocumentSize.of(it.document())).sum()
            < PageSearch.PAGE_BYTES) {
      page =
          page.followedBy(
              search(
                  query.withCursor(page.next()).withLimit(query.limit() - page.messages().size()),
                  deadline));
    }
    return page;
  }

  private MessagePage search(PageQuery query, Deadline deadline) {
    PageRange range = PageRange.of(query.selection(), query.cursor(), query.newestFirst());
    return read(range, databases -> new PageSearch(query, range, deadline).read(databases));
  }

  public MessageCount count(CountQuery query, LongConsumer progress) {
    return read(
        PageRange.of(query.selection(), null, false),
        databases -> new Counting(query, runs(databases, query.selection()), progress).run());
  }

  public FieldList fields(Selection selection, int values, LongConsumer progress) {
    return read(
        PageRange.of(selection, null, true),
        databases -> new FieldSurvey(selection, progress).run(runs(databases, selection), values));
  }

  /** A database is opened when its turn comes, and its runs are given from the newest. */
  private static Iterable<MessageRun> runs(List<DatabaseReader> databases, Selection selection) {
    List<DatabaseReader> periodsFirst = new ArrayList<>(databases);
    Collections.rotate(periodsFirst, -1);
    return Iterables.concat(
        Iterables.transform(
            periodsFirst,
            database ->
                database.runs(selection, null).stream()
                    .sorted(Comparator.comparingLong(run -> -run.range().most()))
                    .toList()));
  }

  public FeedList feeds(String prefix, @Nullable Cursor after, int limit) {
    int most = Math.max(1, Math.min(limit, PageQuery.MAX_LIMIT));
    NavigableMap<String, Long> counts =
        read(
            PageRange.of(Selection.ALL, null, false),
            databases -> {
              // No name lies between a name and the same with a NUL.
              FeedWindow window =
                  new FeedWindow(prefix, after == null ? "" : after.id() + "\0", most + 1);
              databases.forEach(it -> it.countFeeds(window, periods.known().keep() != null));
              return window.counts;
            });
    Cursor next = null;
    if (counts.size() > most) {
      counts.pollLastEntry();
      next = new Cursor(0, counts.lastKey());
    }
    return new FeedList(
        counts.entrySet().stream()
            .filter(it -> it.getValue() > 0)
            .map(it -> new FeedList.Feed(it.getKey(), it.getValue()))
            .toList(),
        next);
  }

  /** How many messages of one database have expired; null if its index cannot tell now. */
  public @Nullable Long countExpired(Database db, long oldest) {
    PageRange range = PageRange.of(Selection.ALL, null, false).within(Long.MIN_VALUE, oldest - 1);
    try {
      List<MessageRun> runs =
          new DatabaseReader(indexes.of(db), range, false, null).runs(Selection.ALL, null);
      return new Counting(new CountQuery(Selection.ALL, null, null, 1), runs, read -> {})
          .run()
          .count();
    } catch (ServerException withoutIndex) {
      return null;
    }
  }
}

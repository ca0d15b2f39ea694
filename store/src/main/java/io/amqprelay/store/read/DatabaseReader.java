package io.amqprelay.store.read;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.index.Block;
import io.amqprelay.store.index.BlockFilter;
import io.amqprelay.store.index.DatabaseIndex;
import io.amqprelay.store.index.IndexMismatchException;
import io.amqprelay.store.index.IndexSnapshot;
import io.amqprelay.store.view.FeedView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One query's way to the messages of one database. It takes the index's blocks, or the feed view
 * where the index cannot answer in good time and the view can. A database that has been dropped has
 * no messages.
 *
 * @param distrust why the index must not be used, or null
 */
record DatabaseReader(
    DatabaseIndex index, PageRange range, boolean viewIsWarm, @Nullable String distrust) {
  /** Past this many changes or blocks, a view that is up to date is quicker. */
  private static final int FEW_CHANGES = 1_000;

  private static final int FEW_BLOCKS = 300;

  /** The view takes a request for each feed. */
  private static final int FEW_FEEDS = 3;

  private static final int MOST_ROWS = 1_000;

  private Database db() {
    return index.messages();
  }

  /**
   * The runs that together hold a selection's messages.
   *
   * @param pageSize how many of them are wanted; null for all, which must then be exact without a
   *     look at their documents
   */
  List<MessageRun> runs(Selection selection, @Nullable Integer pageSize) {
    return unlessGone(
        List.of(),
        () -> {
          IndexSnapshot snapshot = snapshot(pageSize == null);
          boolean isSmall =
              pageSize != null
                  && pageSize * selection.feeds().size() <= MOST_ROWS / 10
                  && selection.feeds().size() <= FEW_FEEDS
                  && selection.isByFeedsAndDates();
          if (!selection.feeds().isEmpty()
              && selection.patterns().isEmpty()
              && (snapshot.isTooFarBehind() || (isSmall && prefersView(snapshot)))) {
            return selection.feeds().stream()
                .map(
                    feed ->
                        new MessageRun(
                            range,
                            db(),
                            null,
                            each ->
                                readView(
                                    feed,
                                    selection,
                                    requireNonNullElse(pageSize, MOST_ROWS),
                                    each)))
                .toList();
          }
          return runs(snapshot, selection);
        });
  }

  /**
   * An index that holds purged messages is no fault for a page, which reads each of its documents.
   */
  private IndexSnapshot snapshot(boolean exact) {
    IndexSnapshot snapshot = index.snapshot(distrust);
    if (exact && snapshot.hasPurged()) {
      throw new IndexMismatchException(
          "documents have been purged, and a relay is about to build it again");
    }
    return snapshot;
  }

  private boolean prefersView(IndexSnapshot snapshot) {
    return viewIsWarm
        && (snapshot.behind() > FEW_CHANGES || snapshot.savedBlocks() > FEW_BLOCKS)
        && snapshot.updates() - FeedView.updatesRead(db()) <= FEW_CHANGES;
  }

  private List<MessageRun> runs(IndexSnapshot snapshot, Selection selection) {
    BlockFilter filter = new BlockFilter(selection);
    List<MessageRun> runs = new ArrayList<>();
    for (Block block : snapshot.blocks()) {
      PageRange part = range.within(block.least(), block.most());
      if (!part.isEmpty()) {
        runs.add(
            new MessageRun(
                part,
                db(),
                part.least() == block.least() && part.most() == block.most() ? block : null,
                each ->
                    block.forEach(
                        filter,
                        range.descending(),
                        this::document,
                        message -> !range.contains(message) || each.test(message))));
      }
    }
    return runs;
  }

  /** A message in several of the selection's feeds is handed over for the first of them only. */
  private void readView(
      String feed, Selection selection, int wanted, Predicate<MessageContent> each) {
    ArrayNode low = Json.array().add(feed).add(range.least());
    ArrayNode high = Json.array().add(feed).add(range.most() + 1);
    // The next request starts at the last row and not after it, since that row may be gone by then.
    var last =
        new Object() {
          JsonNode key = range.descending() ? high : low;
          @Nullable String id;
          int rows;
          boolean stopped;
        };
    for (int limit = wanted + 3;
        !last.stopped;
        limit = last.rows == 0 ? 2 * limit : Math.min(MOST_ROWS, 4 * limit)) {
      AtomicInteger received = new AtomicInteger();
      last.rows = 0;
      db().queries()
          .rows(
              FeedView.BY_FEED,
              new DatabaseQueries.KeyRange(
                  last.key, last.id, range.descending() ? low : high, range.descending()),
              limit,
              row -> {
                received.incrementAndGet();
                if (!row.path("key").equals(last.key) || !row.path("id").asText().equals(last.id)) {
                  last.key = row.path("key");
                  last.id = row.path("id").asText();
                  last.rows++;
                  StoredMessage message = new StoredMessage(row.path("doc"), db());
                  last.stopped =
                      range.contains(message)
                          && message.feeds().stream()
                              .filter(selection.feeds()::contains)
                              .findFirst()
                              .equals(Optional.of(feed))
                          && !each.test(message);
                }
                return !last.stopped;
              });
      last.stopped |= received.get() < limit;
    }
  }

  /**
   * A message that is no longer there has no feeds. The id goes in the body, where no id can name
   * another path.
   */
  StoredMessage document(String id) {
    List<JsonNode> found = new ArrayList<>();
    db().queries().documentsWithIds(List.of(id), found::add);
    return new StoredMessage(found.get(0), db());
  }

  /**
   * Adds the database's messages in the range to the counts of their feeds.
   *
   * @param mayHaveExpired whether some of its messages may lie before the range
   */
  void countFeeds(FeedWindow window, boolean mayHaveExpired) {
    unlessGone(
        window,
        () -> {
          IndexSnapshot snapshot = snapshot(true);
          if (snapshot.isTooFarBehind() || prefersView(snapshot)) {
            countInView(window, mayHaveExpired);
            return window;
          }
          for (MessageRun run : runs(snapshot, Selection.ALL)) {
            Map<String, Integer> counts = run.whole() == null ? null : run.whole().feedCounts();
            if (counts != null) {
              counts.forEach(window::add);
            } else {
              run.reader()
                  .forEach(
                      message -> {
                        message.feeds().forEach(feed -> window.add(feed, 1));
                        return true;
                      });
            }
          }
          return window;
        });
  }

  private void countInView(FeedWindow window, boolean mayHaveExpired) {
    List<JsonNode> rows =
        db().queries().groups(FeedView.BY_FEED, Json.array().add(window.from), window.size);
    List<String> feeds = rows.stream().map(row -> row.at("/key/0").asText()).toList();
    if (mayHaveExpired && !rows.isEmpty()) {
      rows =
          db()
              .queries()
              .several(FeedView.BY_FEED, feeds.stream().map(this::unexpired).toList())
              .stream()
              .map(it -> it.path(0))
              .toList();
    }
    for (int i = 0; i < feeds.size(); i++) {
      window.add(feeds.get(i), rows.get(i).path("value").asLong());
    }
  }

  private ObjectNode unexpired(String feed) {
    ObjectNode query = Json.object();
    query.putArray("startkey").add(feed).add(range.least());
    query.putArray("endkey").add(feed).addObject();
    return query;
  }

  private <T> T unlessGone(T none, Supplier<T> read) {
    try {
      return read.get();
    } catch (CouchException e) {
      if (e.isMissingDatabase() && !db().exists()) {
        return none;
      }
      throw e;
    }
  }
}

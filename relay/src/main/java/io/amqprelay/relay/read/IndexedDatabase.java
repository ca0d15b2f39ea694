package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.filter.TopicPattern;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.index.FeedWindow;
import io.amqprelay.relay.index.IndexEntry;
import io.amqprelay.relay.index.IndexSnapshot;
import io.amqprelay.relay.index.IndexView;
import io.amqprelay.relay.index.RecentWrites;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One message database with its index. What the index cannot answer in good time goes to the feed
 * view, if that can answer it. Thread-safe.
 *
 * <p>A {@code distrust} is why the index must not be used, or null.
 *
 * @param viewIsBuilt whether the feed view has caught up for good; one request then reads a feed
 */
record IndexedDatabase(Database db, RecentWrites recent, boolean viewIsWarm, boolean viewIsBuilt) {
  /** So many documents are read in a few seconds. */
  private static final int FEW_CHANGES = 10_000;

  private static final int MOST_CHANGES = 200_000;

  /** Sorted sources that together hold the position of each selected message in the range. */
  List<Iterator<Candidate>> candidates(
      Selection selection, PageRange range, int wanted, @Nullable String distrust) {
    boolean byId = selection.messageId() != null || selection.correlationId() != null;
    if (viewIsBuilt && namesItsFeeds(selection) && !byId) {
      return byView(selection, range, wanted);
    }
    IndexSnapshot index = snapshot(distrust);
    if (namesItsFeeds(selection) && (byId ? isTooFarBehind(index) : prefersView(index))) {
      return byView(selection, range, wanted);
    } else if (isTooFarBehind(index)) {
      throw new ServerException(refusal(index));
    }
    // The views first: later, they would wait for segments that this query reads as changes anyway.
    List<Iterator<Candidate>> sources = new ArrayList<>();
    if (index.hasSegments()) {
      index.verifyFeeds();
      sources.addAll(indexed(index, selection, range, wanted));
    }
    sources.add(rest(index, selection, range));
    return sources;
  }

  private List<Iterator<Candidate>> byView(Selection selection, PageRange range, int wanted) {
    return new ViewScan(this, db.queries(), FeedView.BY_FEED, range, value -> true, () -> {})
        .together(selection.feeds(), wanted);
  }

  private static boolean namesItsFeeds(Selection selection) {
    return !selection.feeds().isEmpty() && selection.patterns().isEmpty();
  }

  private IndexSnapshot snapshot(@Nullable String distrust) {
    return distrust == null
        ? IndexSnapshot.take(db, recent)
        : IndexSnapshot.without(db, recent, distrust);
  }

  private boolean prefersView(IndexSnapshot index) {
    return index.absence() != null
        || isTooFarBehind(index)
        || (viewIsWarm && !index.isBuilt() && index.behind() > FEW_CHANGES + recent.size());
  }

  private static boolean isTooFarBehind(IndexSnapshot index) {
    return index.behind() > (index.absence() == null ? MOST_CHANGES : FEW_CHANGES);
  }

  private static String refusal(IndexSnapshot index) {
    String name = index.database().name();
    return index.absence() != null
        ? "this selection needs the index %s, which cannot be used: %s"
            .formatted(name, index.absence())
        : "this selection needs the index %s, which is %s changes behind; try again when a relay's status shows under %s"
            .formatted(name, index.behind(), MOST_CHANGES);
  }

  private List<Iterator<Candidate>> indexed(
      IndexSnapshot index, Selection selection, PageRange range, int wanted) {
    Predicate<JsonNode> inWantedFeed =
        names -> names.valueStream().map(JsonNode::asText).anyMatch(selection::takesFeed);
    String messageId = selection.messageId();
    String id = messageId != null ? messageId : selection.correlationId();
    if (id != null) {
      IndexView view = messageId != null ? IndexView.BY_MESSAGE_ID : IndexView.BY_CORRELATION_ID;
      List<Iterator<Candidate>> withId =
          scan(index, view, range, inWantedFeed).apart(List.of(id), wanted);
      if (!namesItsFeeds(selection)) {
        return withId;
      }
      List<Candidate> inFeeds = possibleOnes(withId.get(0));
      if (inFeeds != null) {
        return List.of(inFeeds.iterator());
      }
    }
    Set<String> feeds = new HashSet<>(selection.feeds());
    Set<String> prefixes = new HashSet<>(selection.takesAnyFeed() ? Set.of("") : Set.of());
    for (TopicPattern pattern : selection.patterns()) {
      List<String> words = pattern.literalStart();
      if (!words.isEmpty() && pattern.matches(String.join(".", words))) {
        feeds.add(String.join(".", words));
      }
      if (words.size() < pattern.words().size()) {
        prefixes.add(IndexView.prefix(words));
      }
    }
    List<Iterator<Candidate>> sources = new ArrayList<>();
    sources.addAll(scan(index, IndexView.BY_FEED, range, value -> true).together(feeds, wanted));
    sources.addAll(scan(index, IndexView.BY_PREFIX, range, inWantedFeed).apart(prefixes, wanted));
    return sources;
  }

  /**
   * Null if there are too many to look at. A cursor holds a document's id, and one who may read
   * only some feeds must not get it from another.
   */
  private static @Nullable List<Candidate> possibleOnes(Iterator<Candidate> all) {
    List<Candidate> possible = new ArrayList<>();
    for (int seen = 0; seen < Feeds.SCAN_LIMIT && all.hasNext(); seen++) {
      Candidate next = all.next();
      if (next.possible()) {
        possible.add(next);
      }
    }
    return all.hasNext() ? null : possible;
  }

  private ViewScan scan(
      IndexSnapshot index, IndexView view, PageRange range, Predicate<JsonNode> possible) {
    DatabaseQueries queries = index.database().queries();
    return view == IndexView.BY_FEED
        ? new ViewScan(this, queries, view.view().asBuilt(), range, possible, index::verifyFeeds)
        : new ViewScan(this, queries, view.view(), range, possible, index::verify);
  }

  /** Of what the views may lack, it keeps the first positions: one more than a page looks at. */
  private Iterator<Candidate> rest(IndexSnapshot index, Selection selection, PageRange range) {
    TreeSet<Cursor> first = new TreeSet<>(range.order());
    index.readRest(
        entry -> {
          Cursor position = new Cursor(entry.seq(), entry.id());
          if (mayBeSelected(entry, selection) && range.contains(position)) {
            first.add(position);
            if (first.size() > Feeds.SCAN_LIMIT + 1) {
              first.pollLast();
            }
          }
        });
    return first.stream().map(position -> new Candidate(position, true, this)).iterator();
  }

  private static boolean mayBeSelected(IndexEntry entry, Selection selection) {
    String correlationId = selection.correlationId();
    String messageId = selection.messageId();
    return entry.feeds().stream().anyMatch(selection::takesFeed)
        && (correlationId == null || correlationId.equals(entry.correlationId()))
        && (messageId == null || messageId.equals(entry.messageId()));
  }

  /** The counts of the window's feeds, of which some may be 0. */
  NavigableMap<String, Long> counts(FeedWindow window, @Nullable String distrust) {
    IndexSnapshot index = viewIsBuilt ? null : snapshot(distrust);
    NavigableMap<String, Long> indexed =
        index == null || prefersView(index) ? null : index.counts(window);
    if (indexed != null) {
      return indexed;
    }
    NavigableMap<String, Long> counts = FeedWindow.noCounts();
    db.queries()
        .groups(FeedView.BY_FEED, Json.array().add(window.from()), window.size())
        .forEach(row -> window.add(counts, row.at("/key/0").asText(), row.path("value").asLong()));
    return counts;
  }

  /** The same of the messages from a {@code seq} on, which only the feed view can count. */
  NavigableMap<String, Long> countsFrom(long seq, FeedWindow window, @Nullable String distrust) {
    NavigableMap<String, Long> counts = counts(window, distrust);
    List<String> feeds = List.copyOf(counts.keySet());
    List<ObjectNode> queries = new ArrayList<>();
    for (String feed : feeds) {
      ObjectNode query = Json.object();
      query.putArray("startkey").add(feed).add(seq);
      query.putArray("endkey").add(feed).addObject();
      queries.add(query);
    }
    List<JsonNode> sums =
        feeds.isEmpty() ? List.of() : db.queries().several(FeedView.BY_FEED, queries);
    for (int i = 0; i < feeds.size(); i++) {
      counts.put(feeds.get(i), sums.get(i).at("/0/value").asLong());
    }
    return counts;
  }

  /** No object if there is none. The id goes in the body, where no id can name another path. */
  JsonNode document(String id) {
    List<JsonNode> found = new ArrayList<>();
    db.queries().documentsWithIds(List.of(id), found::add);
    return found.get(0);
  }
}

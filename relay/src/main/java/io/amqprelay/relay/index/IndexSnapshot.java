package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A database's index as one query finds it. The views, and then {@link #readRest}, give every
 * message that was stored before it was taken, whether or not a relay runs. Not thread-safe, and
 * good for one query.
 */
public final class IndexSnapshot {
  /** Counting holds the changes that are not indexed, as far as they are in the wanted feeds. */
  private static final long COUNTING_BYTES = 16 << 20;

  private final Database messages;
  private final IndexDatabase index;
  private final RecentWrites recent;
  private final IndexSource source;
  private final IndexHead head;
  private final @Nullable String absence;
  private final long behind;

  private IndexSnapshot(
      Database messages, RecentWrites recent, @Nullable IndexHead found, String whyNone) {
    this.messages = messages.onQueryConnections();
    this.recent = recent;
    index = new IndexDatabase(messages);
    // After the head, which could otherwise be ahead of it.
    source = IndexSource.read(this.messages);
    IndexHead usable = found != null && source.isSourceOf(found) ? found : null;
    head = usable == null ? IndexHead.empty("", source.purges()) : usable;
    absence = usable == null ? whyNone : null;
    behind = ChangeReader.countAfter(messages, head.checkpoint());
    if (absence == null && behind > ChangeReader.MAX_STEP) {
      recent.noteSlowQuery();
    }
  }

  /** Where there is no index that fits the database, it is one that holds nothing. */
  public static IndexSnapshot take(Database messages, RecentWrites recent) {
    IndexHead head;
    try {
      head = new IndexDatabase(messages).head();
    } catch (CouchException e) {
      if (!e.isDenied()) {
        throw e;
      }
      return without(messages, recent, "this user is no member of it");
    }
    return new IndexSnapshot(
        messages,
        recent,
        head,
        "it does not exist yet; a relay builds it for the message database and allowed-dbs,"
            + " and must be a CouchDB server admin to create it");
  }

  /** One that holds nothing, for this reason. */
  public static IndexSnapshot without(Database messages, RecentWrites recent, String reason) {
    return new IndexSnapshot(messages, recent, null, reason);
  }

  /** The database that has the {@link IndexView}s. */
  public Database database() {
    return index.db();
  }

  /** Why there is no index; null if there is one. */
  public @Nullable String absence() {
    return absence;
  }

  /** Whether the views hold anything. If not, they may not exist. */
  public boolean hasSegments() {
    return head.segments() > 0;
  }

  /** Whether it has ever held all of the database. */
  public boolean isBuilt() {
    return head.built();
  }

  /** How many changes {@link #readRest} must read. */
  public long behind() {
    return behind;
  }

  /** To be called after reading a view. It throws {@link IndexMismatchException}. */
  public void verify() {
    index.verify(head);
  }

  /** In its place, before and after reading {@link IndexView#BY_FEED} as far as that is built. */
  public void verifyFeeds() {
    index.verifyFeeds(head);
  }

  /** Gives the entries that the views may lack. Some may be outdated, or in the views too. */
  public void readRest(Consumer<IndexEntry> each) {
    head.open().entries().forEach(each);
    readSteps(step -> step.changes().forEach(change -> each.accept(change.entry())));
  }

  /**
   * Reads to the end of the changes. One that is written meanwhile may be listed before an older
   * one of another shard, so their number does not tell when to stop; but writers that outrun the
   * reader must not keep it for ever.
   */
  private void readSteps(Consumer<ChangeReader.Step> each) {
    ChangeReader changes = new ChangeReader(messages, recent);
    String checkpoint = head.checkpoint();
    long allowed = 10 * (behind + ChangeReader.MAX_STEP);
    for (boolean done = behind == 0; !done; ) {
      if (allowed < 0) {
        throw new IndexMismatchException("messages are stored faster than they can be read");
      }
      ChangeReader.Step step = changes.read(checkpoint);
      each.accept(step);
      checkpoint = step.checkpoint();
      allowed -= step.rows();
      done = step.isLast();
    }
  }

  /**
   * The counts of the window's feeds, of which some may be 0; null if the index cannot tell, after
   * a purge or with too many changes to hold.
   */
  public @Nullable NavigableMap<String, Long> counts(FeedWindow window) {
    if (source.purges() > head.purges()) {
      return null;
    }
    NavigableMap<String, Long> counts = FeedWindow.noCounts();
    if (hasSegments()) {
      verify();
      addSealedCounts(window, counts);
    }
    Segment rest = head.open();
    readSteps(
        step -> {
          if (rest.weight() <= COUNTING_BYTES) {
            Map<String, IndexEntry> earlier = index.replacedBy(step, head, source.replicated());
            for (ChangeReader.Change change : step.changes()) {
              IndexEntry entry = change.entry();
              rest.put(entry.withOnly(window::admits), earlier.get(entry.id()));
            }
          }
        });
    rest.countChanges((feed, change) -> window.add(counts, feed, change));
    verify();
    return rest.weight() <= COUNTING_BYTES ? counts : null;
  }

  private void addSealedCounts(FeedWindow window, NavigableMap<String, Long> counts) {
    for (JsonNode row :
        database()
            .queries()
            .groups(IndexView.COUNTS.view(), Json.array().add(window.from()), window.size())) {
      window.add(counts, row.at("/key/0").asText(), row.path("value").asLong());
    }
    if (!counts.isEmpty() && index.hasMoreThan(head)) {
      // Later segments are in those sums, and their changes are about to be counted again.
      List<String> feeds = List.copyOf(counts.keySet());
      List<JsonNode> sums =
          database()
              .queries()
              .several(IndexView.COUNTS.view(), feeds.stream().map(this::upToHead).toList());
      for (int i = 0; i < feeds.size(); i++) {
        counts.put(feeds.get(i), sums.get(i).at("/0/value").asLong());
      }
    }
  }

  private ObjectNode upToHead(String feed) {
    ObjectNode query = Json.object();
    query.putArray("startkey").add(feed);
    query.putArray("endkey").add(feed).add(head.segments());
    return query;
  }
}

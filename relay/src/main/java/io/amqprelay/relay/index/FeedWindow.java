package io.amqprelay.relay.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The first {@code size} feeds that start with {@code prefix} and are not before {@code from}. */
public record FeedWindow(String prefix, String from, int size) {
  /** The order of CouchDB's raw collation. */
  public static final Comparator<String> BYTE_ORDER =
      Comparator.comparing(text -> text.getBytes(UTF_8), Arrays::compareUnsigned);

  public FeedWindow {
    from = BYTE_ORDER.compare(from, prefix) < 0 ? prefix : from;
  }

  public boolean admits(String feed) {
    return feed.startsWith(prefix) && BYTE_ORDER.compare(feed, from) >= 0;
  }

  public static NavigableMap<String, Long> noCounts() {
    return new TreeMap<>(BYTE_ORDER);
  }

  /**
   * Adds to a feed's count. A feed that drops off the end never returns, so the rest stay exact.
   */
  public void add(NavigableMap<String, Long> counts, String feed, long change) {
    if (admits(feed)) {
      counts.merge(feed, change, Long::sum);
      if (counts.size() > size) {
        counts.pollLastEntry();
      }
    }
  }
}

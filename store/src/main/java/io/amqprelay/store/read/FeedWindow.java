package io.amqprelay.store.read;

import io.amqprelay.store.Cursor;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The counts of the first {@code size} feeds that start with a prefix and are not before {@code
 * from}. Not thread-safe.
 */
final class FeedWindow {
  final String prefix;
  final String from;
  final int size;
  final NavigableMap<String, Long> counts = new TreeMap<>(Cursor.BYTE_ORDER);

  FeedWindow(String prefix, String from, int size) {
    this.prefix = prefix;
    this.from = Cursor.BYTE_ORDER.compare(from, prefix) < 0 ? prefix : from;
    this.size = size;
  }

  /** A feed that drops off the end never returns, so the rest stay exact. */
  void add(String feed, long messages) {
    if (feed.startsWith(prefix) && Cursor.BYTE_ORDER.compare(feed, from) >= 0) {
      counts.merge(feed, messages, Long::sum);
      if (counts.size() > size) {
        counts.pollLastEntry();
      }
    }
  }
}

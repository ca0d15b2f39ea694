package io.amqprelay.store.index;

import com.google.common.collect.Lists;
import io.amqprelay.store.Cursor;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;

/** The messages that do not fill a block yet, as they are in memory. */
final class OpenBlock extends Block {
  private static final Comparator<IndexEntry> ORDER =
      Comparator.<IndexEntry>comparingLong(it -> it.key().seq())
          .thenComparing(it -> it.key().id(), Cursor.BYTE_ORDER);

  private final List<IndexEntry> entries;

  OpenBlock(List<IndexEntry> unsorted) {
    entries = sorted(unsorted);
  }

  static List<IndexEntry> sorted(List<IndexEntry> entries) {
    return entries.stream().sorted(ORDER).toList();
  }

  @Override
  public long least() {
    return entries.get(0).key().seq();
  }

  @Override
  public long most() {
    return entries.get(entries.size() - 1).key().seq();
  }

  @Override
  public int size() {
    return entries.size();
  }

  @Override
  BlockSummary summary() {
    return BlockSummary.UNKNOWN;
  }

  @Override
  List<IndexKey> keys() {
    return Lists.transform(entries, IndexEntry::key);
  }

  @Override
  IntFunction<byte[]> envelopes() {
    return row -> entries.get(row).envelope();
  }

  @Override
  IntFunction<byte[]> bodies() {
    return row -> entries.get(row).body();
  }
}

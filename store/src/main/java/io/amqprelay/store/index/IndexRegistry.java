package io.amqprelay.store.index;

import com.google.common.cache.CacheBuilder;
import io.amqprelay.client.couch.Database;
import java.util.concurrent.ConcurrentMap;

/** Gives all parts of a process the same {@link DatabaseIndex} for a database. Thread-safe. */
public final class IndexRegistry {
  private final BlockCache cache = new BlockCache();
  private final WrittenDocuments written = new WrittenDocuments();

  /** Soft values, since periods come and go. */
  private final ConcurrentMap<String, DatabaseIndex> byName =
      CacheBuilder.newBuilder().softValues().<String, DatabaseIndex>build().asMap();

  /** Where the appenders note what they have written. */
  public WrittenDocuments written() {
    return written;
  }

  public DatabaseIndex of(Database messages) {
    return byName.computeIfAbsent(
        messages.name(), unused -> new DatabaseIndex(messages, cache, written));
  }
}

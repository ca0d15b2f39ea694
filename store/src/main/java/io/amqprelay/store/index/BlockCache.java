package io.amqprelay.store.index;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.function.BiFunction;

/**
 * The parts of blocks that a process has read lately. A block never changes, and its id is random,
 * so a part is never out of date. Thread-safe.
 */
final class BlockCache {
  private static final long MOST_BYTES = 256 << 20;

  /** So that an erased message does not stay in memory for long. */
  private static final Duration UNUSED = Duration.ofMinutes(10);

  private record Summary(BlockSummary summary, int bytes) {}

  /** Apart from the content, so that one long search does not displace what every query reads. */
  private final Cache<String, Summary> summaries;

  private final Cache<String, byte[]> parts;

  BlockCache() {
    long bytes = Math.min(MOST_BYTES, Runtime.getRuntime().maxMemory() / 8);
    summaries = limitedTo(bytes).<String, Summary>weigher((id, it) -> it.bytes).build();
    parts = limitedTo(bytes).<String, byte[]>weigher((id, it) -> it.length).build();
  }

  /** The JVM takes soft values back when messages need the memory. */
  private static CacheBuilder<Object, Object> limitedTo(long bytes) {
    return CacheBuilder.newBuilder()
        .concurrencyLevel(1)
        .softValues()
        .expireAfterAccess(UNUSED)
        .maximumWeight(bytes);
  }

  /** The parts that {@code read} gives by a block's id and a part's name, read once each. */
  PackedBlock.Parts over(BiFunction<String, String, byte[]> read) {
    return new PackedBlock.Parts() {
      @Override
      public byte[] read(String block, String part) {
        byte[] bytes = parts.getIfPresent(block + part);
        if (bytes == null) {
          bytes = read.apply(block, part);
          parts.put(block + part, bytes);
        }
        return bytes;
      }

      @Override
      public BlockSummary summary(String block) {
        Summary known = summaries.getIfPresent(block);
        if (known == null) {
          byte[] packed = read.apply(block, PackedBlock.SUMMARY);
          known = new Summary(BlockFormat.unpackSummary(packed), packed.length);
          summaries.put(block, known);
        }
        return known.summary;
      }
    };
  }
}

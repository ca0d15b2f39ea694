package io.amqprelay.store.index;

import io.amqprelay.store.changes.ChangeFeed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a database up to a position of its {@code _changes}. Immutable.
 *
 * @param open the entries that do not fill a block yet
 * @param built whether it has ever reached the end of the changes
 */
record IndexContent(
    List<PackedBlock> packed, List<IndexEntry> open, String position, boolean built) {
  static final IndexContent EMPTY = new IndexContent(List.of(), List.of(), ChangeFeed.START, false);

  private static final int BLOCK_MESSAGES = 1_000;

  /** So that a block's document stays under a megabyte, which some servers allow. */
  private static final int BLOCK_BYTES = 640 << 10;

  /**
   * A document's present state.
   *
   * @param entry null if it is deleted, or is no message
   * @param isFirst whether it has only ever had one revision, and so one {@code seq}
   */
  record Update(String id, @Nullable IndexEntry entry, boolean isFirst) {}

  List<Block> blocks() {
    List<Block> all = new ArrayList<>(packed);
    if (!open.isEmpty()) {
      all.add(new OpenBlock(open));
    }
    return all;
  }

  long unsavedBytes() {
    return packed.stream()
        .flatMap(it -> it.unsavedParts().values().stream())
        .mapToLong(it -> it.length)
        .sum();
  }

  IndexContent after(ChangeFeed.Step<Update> step) {
    IndexContent next = with(step.items());
    return new IndexContent(next.packed, next.open, step.position(), built || step.isLast());
  }

  /**
   * The content in which these documents are as they are now. Applying an update again changes no
   * answer.
   */
  IndexContent with(List<Update> updates) {
    if (updates.isEmpty()) {
      return this;
    }
    Map<String, Update> byId = new HashMap<>();
    updates.forEach(update -> byId.put(update.id(), update));
    Map<String, IndexEntry> unplaced = new HashMap<>();
    byId.forEach(
        (id, update) -> {
          if (update.entry() != null) {
            unplaced.put(id, update.entry());
          }
        });
    Candidates candidates = new Candidates(byId.values());
    List<PackedBlock> blocks = new ArrayList<>();
    for (PackedBlock block : packed) {
      if (candidates.mayBeIn(block)
          && block.keys().stream().anyMatch(key -> byId.containsKey(key.id()))) {
        List<IndexEntry> rest = fill(updated(block.entries(), byId, unplaced), blocks);
        if (!rest.isEmpty()) {
          blocks.add(PackedBlock.of(rest));
        }
      } else {
        blocks.add(block);
      }
    }
    List<IndexEntry> all = updated(open, byId, unplaced);
    all.addAll(unplaced.values());
    List<IndexEntry> rest = fill(all, blocks);
    return new IndexContent(List.copyOf(blocks), rest, position, built);
  }

  /**
   * An edit stays in its block unless its {@code seq} has changed, so that each block keeps to a
   * short time.
   */
  private static List<IndexEntry> updated(
      List<IndexEntry> entries, Map<String, Update> updates, Map<String, IndexEntry> unplaced) {
    List<IndexEntry> result = new ArrayList<>();
    for (IndexEntry old : entries) {
      String id = old.key().id();
      IndexEntry edit = unplaced.get(id);
      if (!updates.containsKey(id)) {
        result.add(old);
      } else if (edit != null && edit.key().seq() == old.key().seq()) {
        result.add(edit);
        unplaced.remove(id);
      }
    }
    return result;
  }

  /** Adds the blocks that the entries fill, and returns the entries that are left. */
  private static List<IndexEntry> fill(List<IndexEntry> entries, List<PackedBlock> blocks) {
    List<IndexEntry> block = new ArrayList<>();
    long bytes = 0;
    for (IndexEntry entry : OpenBlock.sorted(entries)) {
      block.add(entry);
      bytes += entry.bytes();
      if (block.size() == BLOCK_MESSAGES || bytes >= BLOCK_BYTES) {
        blocks.add(PackedBlock.of(block));
        block.clear();
        bytes = 0;
      }
    }
    return block;
  }

  /**
   * Finds the blocks that may hold earlier states of some documents. A cluster lists even a first
   * revision again when it moves to another copy.
   */
  private static final class Candidates {
    final List<String> anywhere = new ArrayList<>();
    final NavigableMap<Long, List<String>> bySeq = new TreeMap<>();

    Candidates(Collection<Update> updates) {
      for (Update update : updates) {
        IndexEntry entry = update.entry();
        if (!update.isFirst()) {
          anywhere.add(update.id());
        } else if (entry != null) {
          bySeq.computeIfAbsent(entry.key().seq(), unused -> new ArrayList<>()).add(update.id());
        }
      }
    }

    boolean mayBeIn(PackedBlock block) {
      Collection<List<String>> inRange =
          bySeq.subMap(block.least(), true, block.most(), true).values();
      return (!anywhere.isEmpty() || !inRange.isEmpty())
          && Stream.concat(anywhere.stream(), inRange.stream().flatMap(List::stream))
              .anyMatch(block.summary()::mayHaveId);
    }
  }
}

package io.amqprelay.store.index;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * A block whose parts are compressed one by one, so that a query unpacks only those that it reads.
 * Each part is an attachment of the block's document.
 */
final class PackedBlock extends Block {
  static final String SUMMARY = "summary";
  static final String KEYS = "keys";
  static final String ENVELOPES = "envelopes";
  static final String BODIES = "bodies";

  private final String id;
  private final long least;
  private final long most;
  private final int size;
  private final Parts parts;

  /** Where a block's parts are. */
  interface Parts {
    byte[] read(String block, String part);

    BlockSummary summary(String block);
  }

  /** The parts of a block that is not saved yet. */
  record Unsaved(Map<String, byte[]> byName, BlockSummary summary) implements Parts {
    @Override
    public byte[] read(String block, String part) {
      return requireNonNull(byName.get(part));
    }

    @Override
    public BlockSummary summary(String block) {
      return summary;
    }
  }

  PackedBlock(String id, long least, long most, int size, Parts parts) {
    this.id = id;
    this.least = least;
    this.most = most;
    this.size = size;
    this.parts = parts;
  }

  static PackedBlock of(List<IndexEntry> entries) {
    OpenBlock block = new OpenBlock(entries);
    BlockSummary summary = BlockSummary.of(block);
    Map<String, byte[]> parts = new HashMap<>(BlockFormat.pack(block.entries()));
    parts.put(SUMMARY, BlockFormat.packSummary(summary));
    return new PackedBlock(
        IndexDatabase.newId("block"),
        block.least(),
        block.most(),
        block.size(),
        new Unsaved(parts, summary));
  }

  String id() {
    return id;
  }

  /** Empty once it is saved. */
  Map<String, byte[]> unsavedParts() {
    return parts instanceof Unsaved unsaved ? unsaved.byName() : Map.of();
  }

  PackedBlock savedIn(Parts saved) {
    return new PackedBlock(id, least, most, size, saved);
  }

  @Override
  public long least() {
    return least;
  }

  @Override
  public long most() {
    return most;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  BlockSummary summary() {
    return parts.summary(id);
  }

  @Override
  List<IndexKey> keys() {
    return BlockFormat.unpackKeys(parts.read(id, KEYS));
  }

  @Override
  IntFunction<byte[]> envelopes() {
    return lazily(ENVELOPES);
  }

  @Override
  IntFunction<byte[]> bodies() {
    return lazily(BODIES);
  }

  private IntFunction<byte[]> lazily(String part) {
    Supplier<List<byte[]>> rows =
        Suppliers.memoize(() -> BlockFormat.unpackRows(parts.read(id, part)));
    return row -> rows.get().get(row);
  }
}

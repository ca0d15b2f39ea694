package io.amqprelay.store.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import com.google.common.hash.BloomFilter;
import io.amqprelay.message.failure.FailureGroup;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;

/** The bytes of a block's parts. Each is its length and then its content, deflated. */
final class BlockFormat {
  /** Higher levels take twice the time, and save a twentieth. */
  private static final int LEVEL = 4;

  private static final IndexKey.BodyKind[] BODY_KINDS = IndexKey.BodyKind.values();

  private interface Content {
    void writeTo(DataOutputStream out) throws IOException;
  }

  private BlockFormat() {}

  /** The parts that hold the entries, by name. */
  static Map<String, byte[]> pack(List<IndexEntry> entries) {
    return Map.of(
        PackedBlock.KEYS,
        packKeys(entries),
        PackedBlock.ENVELOPES,
        packRows(Lists.transform(entries, IndexEntry::envelope)),
        PackedBlock.BODIES,
        packRows(Lists.transform(entries, IndexEntry::body)));
  }

  @SuppressWarnings("EnumOrdinal") // A change of the order needs a new IndexHead.VERSION.
  private static byte[] packKeys(List<IndexEntry> entries) {
    return deflate(
        out -> {
          for (IndexEntry entry : entries) {
            IndexKey key = entry.key();
            write(key.id(), out);
            out.writeLong(key.seq());
            out.writeByte(key.body().ordinal());
            out.writeInt(key.feeds().size());
            for (String feed : key.feeds()) {
              write(feed, out);
            }
            FailureGroup failure = key.failure();
            out.writeBoolean(failure != null);
            if (failure != null) {
              write(failure.origin(), out);
              write(failure.via(), out);
              write(failure.reason(), out);
            }
          }
        });
  }

  static List<IndexKey> unpackKeys(byte[] packed) {
    List<IndexKey> keys = new ArrayList<>();
    for (ByteBuffer in = inflate(packed); in.hasRemaining(); ) {
      String id = text(in);
      long seq = in.getLong();
      IndexKey.BodyKind body = BODY_KINDS[in.get()];
      String[] feeds = new String[in.getInt()];
      for (int i = 0; i < feeds.length; i++) {
        feeds[i] = text(in);
      }
      keys.add(
          new IndexKey(
              id,
              seq,
              List.of(feeds),
              body,
              in.get() == 0 ? null : new FailureGroup(text(in), text(in), text(in))));
    }
    return keys;
  }

  static byte[] packRows(List<byte[]> rows) {
    return deflate(
        out -> {
          for (byte[] row : rows) {
            out.writeInt(row.length);
            out.write(row);
          }
        });
  }

  static List<byte[]> unpackRows(byte[] packed) {
    List<byte[]> rows = new ArrayList<>();
    for (ByteBuffer in = inflate(packed); in.hasRemaining(); ) {
      byte[] row = new byte[in.getInt()];
      in.get(row);
      rows.add(row);
    }
    return rows;
  }

  static byte[] packSummary(BlockSummary summary) {
    Map<String, Integer> feeds = requireNonNullElse(summary.feedCounts(), Map.of());
    return deflate(
        out -> {
          out.writeBoolean(summary.allJson());
          out.writeBoolean(summary.allWords());
          out.writeInt(feeds.size());
          for (Map.Entry<String, Integer> feed : feeds.entrySet()) {
            write(feed.getKey(), out);
            out.writeInt(feed.getValue());
          }
          requireNonNull(summary.terms()).writeTo(out);
        });
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
  static BlockSummary unpackSummary(byte[] packed) {
    ByteBuffer in = inflate(packed);
    boolean allJson = in.get() != 0;
    boolean allWords = in.get() != 0;
    Map<String, Integer> feeds = new HashMap<>();
    for (int left = in.getInt(); left > 0; left--) {
      feeds.put(text(in), in.getInt());
    }
    try {
      return new BlockSummary(
          feeds.isEmpty() ? null : feeds,
          allJson,
          allWords,
          BloomFilter.readFrom(
              new ByteArrayInputStream(in.array(), in.position(), in.remaining()),
              BlockSummary.FUNNEL));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(String text, DataOutputStream out) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
  private static String text(ByteBuffer in) {
    int length = in.getInt();
    String text = new String(in.array(), in.position(), length, UTF_8);
    in.position(in.position() + length);
    return text;
  }

  private static byte[] deflate(Content content) {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(LEVEL);
    try (OutputStream out = new DeflaterOutputStream(packed, deflater, 1 << 16)) {
      content.writeTo(new DataOutputStream(plain));
      new DataOutputStream(packed).writeInt(plain.size());
      plain.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      deflater.end();
    }
    return packed.toByteArray();
  }

  /** The checksum at the end of the deflated bytes also shows a wrong key. */
  private static ByteBuffer inflate(byte[] packed) {
    Inflater inflater = new Inflater();
    try {
      ByteBuffer in = ByteBuffer.wrap(packed);
      int length = in.getInt();
      // Deflate shrinks nothing by more than 1,032 times.
      if (length >= 0 && length <= 1_032L * packed.length) {
        ByteBuffer plain = ByteBuffer.allocate(length + 1);
        inflater.setInput(in);
        inflater.inflate(plain);
        if (inflater.finished()) {
          return plain.flip();
        }
      }
      throw new DataFormatException();
    } catch (DataFormatException | BufferUnderflowException e) {
      throw new IndexMismatchException("one of its blocks is damaged");
    } finally {
      inflater.end();
    }
  }
}

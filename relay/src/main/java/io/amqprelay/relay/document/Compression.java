package io.amqprelay.relay.document;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Bodies with a {@code gzip} or {@code deflate} content encoding. */
public final class Compression {
  public static final int LIMIT = 32 << 20;

  private static final Pattern NAMES = Pattern.compile("(?i)\\s*((x-)?gzip|deflate)\\s*");

  private Compression() {}

  static boolean isCompression(String encoding) {
    return NAMES.matcher(encoding).matches();
  }

  /** Null if the encoding is another, or the body does not unpack whole and within the limit. */
  public static byte @Nullable [] unpack(@Nullable String encoding, byte[] body) {
    if (encoding == null || encoding.isEmpty() || !isCompression(encoding)) {
      return null;
    }
    try {
      // Measured first, so that a small body that unpacks past the limit takes no memory.
      int size;
      try (InputStream in = open(encoding, body)) {
        size = (int) in.skip(LIMIT + 1L);
        if (size > LIMIT || !((Unpacking) in).readAllOf(body)) {
          return null;
        }
      }
      try (InputStream in = open(encoding, body)) {
        byte[] unpacked = new byte[size];
        return in.readNBytes(unpacked, 0, size) == size ? unpacked : null;
      }
    } catch (IOException notPacked) {
      return null;
    }
  }

  private static InputStream open(String encoding, byte[] body) throws IOException {
    return encoding.strip().equalsIgnoreCase("deflate") ? new Deflate(body) : new Gzip(body);
  }

  /** Java's streams ignore bytes after the compressed data, which would then be lost. */
  private interface Unpacking {
    boolean readAllOf(byte[] body);
  }

  private static final class Deflate extends InflaterInputStream implements Unpacking {
    Deflate(byte[] body) {
      super(new ByteArrayInputStream(body));
    }

    @Override
    public boolean readAllOf(byte[] body) {
      return inf.finished() && inf.getBytesRead() == body.length;
    }
  }

  private static final class Gzip extends GZIPInputStream implements Unpacking {
    Gzip(byte[] body) throws IOException {
      super(new ByteArrayInputStream(body));
    }

    /** A gzip file ends with the size of its last member's content. */
    @Override
    public boolean readAllOf(byte[] body) {
      int size = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN).getInt(body.length - 4);
      return size == inf.getBytesWritten();
    }
  }
}

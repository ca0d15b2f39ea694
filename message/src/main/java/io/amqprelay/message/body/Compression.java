package io.amqprelay.message.body;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Bodies whose message declares that they are packed. Spring AMQP puts the packing before the
 * charset in the content encoding, as {@code gzip:UTF-8} or {@code gzip, UTF-8}. Celery's kombu
 * names it in a header.
 */
public final class Compression {
  public static final int LIMIT = 32 << 20;

  /** The header in which kombu names the packing. */
  public static final String HEADER = "compression";

  private static final Pattern SEPARATOR = Pattern.compile("[:,]");
  private static final Set<String> PACKINGS = Set.of("gzip", "x-gzip", "deflate", "zip");
  private static final Set<String> IN_HEADER = Set.of("application/x-gzip", "gzip", "zlib");

  private Compression() {}

  /** The content encoding, with a packing that the {@link #HEADER} declares put before it. */
  public static @Nullable String encoding(
      @Nullable String encoding, @Nullable String header, byte[] body) {
    if (header == null
        || !IN_HEADER.contains(header.strip().toLowerCase(Locale.ROOT))
        || !packings(encoding).isEmpty()) {
      return encoding;
    }
    // What kombu calls gzip is zlib's format, which never starts as gzip's does.
    String packing = body.length > 0 && body[0] == 0x1f ? "gzip" : "deflate";
    return encoding == null ? packing : packing + ":" + encoding;
  }

  /** What else a content encoding names, which may be a charset. */
  static String withoutPacking(String encoding) {
    // A charset's own name may hold a colon.
    return packings(encoding).isEmpty()
        ? encoding.strip()
        : names(encoding).filter(name -> !PACKINGS.contains(name)).collect(joining(":"));
  }

  private static List<String> packings(@Nullable String encoding) {
    return encoding == null ? List.of() : names(encoding).filter(PACKINGS::contains).toList();
  }

  private static Stream<String> names(String encoding) {
    return SEPARATOR.splitAsStream(encoding.toLowerCase(Locale.ROOT)).map(String::strip);
  }

  /** The packing and charset that a stored document's {@code properties} declare for a body. */
  static @Nullable String encoding(JsonNode properties, byte[] body) {
    return encoding(
        properties.path("content_encoding").textValue(),
        properties.path("headers").path(HEADER).textValue(),
        body);
  }

  static boolean isDeclared(JsonNode properties) {
    return packings(encoding(properties, new byte[0])).size() == 1;
  }

  /**
   * Null unless the encoding names one packing, and the body unpacks whole and within the limit.
   */
  static byte @Nullable [] unpack(@Nullable String encoding, byte[] body) {
    List<String> packings = packings(encoding);
    if (packings.size() != 1) {
      return null;
    }
    try {
      // Measured first, so that a small body that unpacks past the limit takes no memory.
      int size;
      try (InputStream in = open(packings.get(0), body)) {
        size = (int) in.skip(LIMIT + 1L);
        if (size > LIMIT || !((Unpacking) in).readAllOf(body)) {
          return null;
        }
      }
      try (InputStream in = open(packings.get(0), body)) {
        byte[] unpacked = new byte[size];
        return in.readNBytes(unpacked, 0, size) == size ? unpacked : null;
      }
    } catch (IOException | IllegalArgumentException notPacked) {
      return null;
    }
  }

  /** Packs a body as a stored document's properties declare; as it is if they declare nothing. */
  public static byte[] pack(JsonNode properties, byte[] body) {
    List<String> packings = packings(encoding(properties, new byte[0]));
    if (packings.isEmpty()) {
      return body;
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = packer(packings.get(0), packed)) {
      out.write(body);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.toByteArray();
  }

  private static OutputStream packer(String packing, OutputStream out) throws IOException {
    if (packing.equals("zip")) {
      ZipOutputStream zip = new ZipOutputStream(out);
      // Spring AMQP reads only an entry of this name. A fixed time gives the same bytes each time.
      ZipEntry entry = new ZipEntry("amqp");
      entry.setTime(0);
      zip.putNextEntry(entry);
      return zip;
    }
    return packing.equals("deflate") ? new DeflaterOutputStream(out) : new GZIPOutputStream(out);
  }

  private static InputStream open(String packing, byte[] body) throws IOException {
    return switch (packing) {
      case "deflate" -> new Deflate(body);
      case "zip" -> new Zip(body);
      default -> new Gzip(body);
    };
  }

  /** Java's streams ignore bytes after the compressed data, which would then be lost. */
  private interface Unpacking {
    boolean readAllOf(byte[] body) throws IOException;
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

  /** An archive of one file. */
  private static final class Zip extends ZipInputStream implements Unpacking {
    private static final int END_RECORD_BYTES = 22;

    Zip(byte[] body) throws IOException {
      super(new ByteArrayInputStream(body));
      if (getNextEntry() == null) {
        throw new ZipException("it holds no file");
      }
    }

    @Override
    public boolean readAllOf(byte[] body) throws IOException {
      ByteBuffer bytes = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
      return getNextEntry() == null && bytes.getInt(body.length - END_RECORD_BYTES) == ENDSIG;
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

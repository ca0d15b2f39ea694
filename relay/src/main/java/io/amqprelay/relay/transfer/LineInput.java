package io.amqprelay.relay.transfer;

import java.io.IOException;
import java.io.InputStream;

/** A stream that ends at each line's end, so that no line is held whole. Not thread-safe. */
final class LineInput extends InputStream {
  private final InputStream source;
  private final long longestLine;
  private final byte[] buffer = new byte[1 << 16];
  private int start;
  private int end;
  private long number;
  private long length;
  private boolean inLine;

  /** The line has more bytes than the limit. The next one can still be read. */
  static final class LongLineException extends IOException {}

  LineInput(InputStream source, long longestLine) {
    this.source = source;
    this.longestLine = longestLine;
  }

  /** Skips the rest of this line, and returns whether another follows. */
  boolean nextLine() throws IOException {
    while (inLine) {
      take(Integer.MAX_VALUE);
    }
    length = 0;
    number++;
    inLine = fill();
    return inLine;
  }

  /** The first line's is 1. */
  long number() {
    return number;
  }

  private boolean fill() throws IOException {
    if (start == end) {
      start = 0;
      end = Math.max(0, source.read(buffer));
    }
    return start < end;
  }

  /** Moves past up to so many bytes of the line, its line feed included; 0 at its end. */
  private int take(int most) throws IOException {
    inLine = inLine && fill();
    int from = start;
    while (inLine && start < end && start - from < most) {
      inLine = buffer[start++] != '\n';
    }
    return start - from;
  }

  @Override
  public int read(byte[] into, int offset, int most) throws IOException {
    int count = take(most);
    length += count;
    if (length > longestLine) {
      throw new LongLineException();
    }
    System.arraycopy(buffer, start - count, into, offset, count);
    return count == 0 && most > 0 ? -1 : count;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }
}

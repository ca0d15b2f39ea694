package io.amqprelay.relay.transfer;

import java.io.IOException;
import java.io.InputStream;

/**
 * A stream that ends at the end of each of a file's documents, so that none is held whole. They may
 * stand one on each line, be pretty-printed, or be the items of one array. A damaged one ends at
 * the next line that starts with a brace. Not thread-safe.
 */
final class DocumentInput extends InputStream {
  private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

  private final InputStream source;
  private final long longest;
  private final byte[] buffer = new byte[1 << 16];
  private int start;
  private int end;
  private long line = 1;
  private long firstLine;
  private long length;
  private boolean inArray;
  private boolean inDocument;
  private boolean isObject;
  private boolean inString;
  private boolean escaped;
  private boolean atLineStart;
  private int depth;

  /** The document has more bytes than the limit. The next one can still be read. */
  static final class TooLongException extends IOException {}

  DocumentInput(InputStream source, long longest) {
    this.source = source;
    this.longest = longest;
  }

  /** Skips the rest of this document, and returns whether another follows. */
  boolean next() throws IOException {
    while (inDocument) {
      take(Integer.MAX_VALUE);
    }
    for (; fill(); start++) {
      char next = (char) Byte.toUnsignedInt(buffer[start]);
      if (next == '[' && firstLine == 0 && !inArray) {
        inArray = true;
      } else if (next == ']' && inArray) {
        inArray = false;
      } else if (!Character.isWhitespace(next)
          && BYTE_ORDER_MARK.indexOf(next) < 0
          && !(next == ',' && inArray)) {
        isObject = next == '{';
        inDocument = true;
        break;
      }
      line += next == '\n' ? 1 : 0;
    }
    firstLine = line;
    length = 0;
    depth = 0;
    inString = false;
    escaped = false;
    atLineStart = false;
    return inDocument;
  }

  /** The line on which the document starts, from 1. */
  long line() {
    return firstLine;
  }

  /** Whether an array has begun and not ended. */
  boolean isInArray() {
    return inArray;
  }

  private boolean fill() throws IOException {
    if (start == end) {
      start = 0;
      end = Math.max(0, source.read(buffer));
    }
    return start < end;
  }

  /** Moves past up to so many bytes of the document; 0 at its end. */
  private int take(int most) throws IOException {
    inDocument = inDocument && fill();
    int from = start;
    while (inDocument && start < end && start - from < most) {
      byte next = buffer[start];
      if (atLineStart && next == '{') {
        inDocument = false;
      } else {
        start++;
        pass(next);
      }
    }
    return start - from;
  }

  private void pass(byte next) {
    atLineStart = next == '\n';
    if (atLineStart) {
      line++;
      inDocument = isObject && !inString;
    } else if (inString) {
      inString = escaped || next != '"';
      escaped = !escaped && next == '\\';
    } else if (next == '"') {
      inString = true;
    } else if (next == '{') {
      depth++;
    } else if (next == '}') {
      inDocument = --depth > 0 || !isObject;
    }
  }

  @Override
  public int read(byte[] into, int offset, int most) throws IOException {
    int count = take(most);
    length += count;
    if (length > longest) {
      throw new TooLongException();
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

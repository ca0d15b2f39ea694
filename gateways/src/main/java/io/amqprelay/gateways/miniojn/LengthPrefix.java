package io.amqprelay.gateways.miniojn;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.amqprelay.gateways.tcp.BadInputException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A size in bytes, written as a fixed number of decimal digits. */
record LengthPrefix(int digits) {
  static final int MOST_DIGITS = 10;

  /** However many digits there are. */
  private static final int MOST_BYTES = 8 << 20;

  int largest() {
    return (int) Math.min(MOST_BYTES, Math.round(Math.pow(10, digits)) - 1);
  }

  /** The size that the bytes begin with, or {@link BadInputException} that names them. */
  long read(String what, byte[] bytes) {
    long size = 0;
    for (int i = 0; i < digits; i++) {
      if (i == bytes.length || bytes[i] < '0' || bytes[i] > '9') {
        throw new BadInputException(what + " does not begin with " + digits + " digits");
      }
      size = size * 10 + bytes[i] - '0';
    }
    return size;
  }

  /** The content behind its size, or nothing if it is too large. */
  Optional<byte[]> before(byte[] content) {
    if (content.length > largest()) {
      return Optional.empty();
    }
    String size = Integer.toString(content.length);
    byte[] field = ("0".repeat(digits - size.length()) + size).getBytes(US_ASCII);
    return Optional.of(join(field, content));
  }

  static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }
}

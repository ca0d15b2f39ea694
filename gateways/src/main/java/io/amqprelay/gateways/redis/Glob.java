package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * A pattern of {@code PSUBSCRIBE}. It must agree with Redis in every corner, since a name that
 * Redis matches and this does not could loop. So it works on bytes, and {@code ?} is one byte.
 */
final class Glob {
  private static final int BYTE_VALUES = 256;

  private final String text;

  /** For each step the bytes that it takes; of a step in {@link #stars}, any number. */
  private final List<BitSet> steps = new ArrayList<>();

  private final BitSet stars = new BitSet();

  /** Throws {@link IllegalArgumentException} for a pattern on which builds of Redis disagree. */
  Glob(String text) {
    this.text = text;
    ByteBuffer rest = ByteBuffer.wrap(bytes());
    while (rest.hasRemaining()) {
      var takes = new BitSet(BYTE_VALUES);
      int first = next(rest);
      switch (first) {
        case '*' -> stars.set(steps.size());
        case '?' -> takes.set(0, BYTE_VALUES);
        case '[' -> readClass(rest, takes);
        case '\\' -> takes.set(rest.hasRemaining() ? next(rest) : first);
        default -> takes.set(first);
      }
      steps.add(takes);
    }
  }

  /** A class that is never closed ends with the pattern, and a range may end in {@code ]}. */
  private static void readClass(ByteBuffer rest, BitSet takes) {
    boolean negated = skip(rest, '^');
    while (rest.hasRemaining() && !skip(rest, ']')) {
      int from = next(rest);
      if (from == '\\' && rest.hasRemaining()) {
        takes.set(next(rest));
      } else if (rest.remaining() >= 2 && skip(rest, '-')) {
        int to = next(rest);
        if (Math.max(from, to) > Byte.MAX_VALUE) {
          // Redis compares C chars, whose sign depends on the processor.
          throw new IllegalArgumentException("a range must begin and end with an ASCII character");
        }
        takes.set(Math.min(from, to), Math.max(from, to) + 1);
      } else {
        takes.set(from);
      }
    }
    if (negated) {
      takes.flip(0, BYTE_VALUES);
    }
  }

  private static int next(ByteBuffer rest) {
    return Byte.toUnsignedInt(rest.get());
  }

  private static boolean skip(ByteBuffer rest, char expected) {
    boolean found = rest.hasRemaining() && rest.get(rest.position()) == expected;
    if (found) {
      rest.get();
    }
    return found;
  }

  byte[] bytes() {
    return text.getBytes(UTF_8);
  }

  /** For a name that is not empty. It takes at most the product of the two lengths in steps. */
  boolean matches(byte[] name) {
    int step = 0;
    int lastStar = -1;
    int afterStar = 0;
    for (int at = 0; at < name.length; ) {
      if (stars.get(step)) {
        lastStar = step++;
        afterStar = at;
      } else if (step < steps.size() && steps.get(step).get(Byte.toUnsignedInt(name[at]))) {
        step++;
        at++;
      } else if (lastStar >= 0) {
        step = lastStar + 1;
        at = ++afterStar;
      } else {
        return false;
      }
    }
    return stars.nextClearBit(step) >= steps.size();
  }
}

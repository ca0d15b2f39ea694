package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * A pattern of {@code PSUBSCRIBE}. It must agree with Redis in every edge case: a channel that
 * Redis matches and this does not could be sent out and come back in for ever. So it works on
 * bytes, and {@code ?} is one byte.
 */
final class Glob {
  private static final int BYTE_VALUES = 256;

  private final String text;

  /** The bytes that each element of the pattern matches. One in {@link #stars} matches any run. */
  private final List<BitSet> steps = new ArrayList<>();

  private final BitSet stars = new BitSet();

  /** Throws {@link IllegalArgumentException} for a pattern on which builds of Redis disagree. */
  Glob(String text) {
    this.text = text;
    ByteBuffer rest = ByteBuffer.wrap(bytes());
    while (rest.hasRemaining()) {
      var matching = new BitSet(BYTE_VALUES);
      int first = next(rest);
      switch (first) {
        case '*' -> stars.set(steps.size());
        case '?' -> matching.set(0, BYTE_VALUES);
        case '[' -> readClass(rest, matching);
        case '\\' -> matching.set(rest.hasRemaining() ? next(rest) : first);
        default -> matching.set(first);
      }
      steps.add(matching);
    }
  }

  /** A class that is never closed ends with the pattern, and a range may end in {@code ]}. */
  private static void readClass(ByteBuffer rest, BitSet matching) {
    boolean negated = skip(rest, '^');
    while (rest.hasRemaining() && !skip(rest, ']')) {
      int from = next(rest);
      if (from == '\\' && rest.hasRemaining()) {
        matching.set(next(rest));
      } else if (rest.remaining() >= 2 && skip(rest, '-')) {
        int to = next(rest);
        if (Math.max(from, to) > Byte.MAX_VALUE) {
          // Redis compares C chars, whose sign depends on the processor.
          throw new IllegalArgumentException("a range must begin and end with an ASCII character");
        }
        matching.set(Math.min(from, to), Math.max(from, to) + 1);
      } else {
        matching.set(from);
      }
    }
    if (negated) {
      matching.flip(0, BYTE_VALUES);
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

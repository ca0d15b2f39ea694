package io.amqprelay.message.select;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.amqprelay.message.body.LongStrings;
import java.io.Writer;
import org.jspecify.annotations.Nullable;

/** Gives a long text by its start and its hash, and never holds it whole. Not thread-safe. */
public final class ShortText extends Writer implements LongStrings.Handler {
  private static final int CHARACTERS = 500;
  private static final int HASH_DIGITS = 16;

  private final StringBuilder start = new StringBuilder(0);
  private @Nullable Hasher hash;

  static String of(String text) {
    if (text.length() <= CHARACTERS) {
      return text;
    }
    ShortText cut = new ShortText();
    cut.add(text);
    return cut.end();
  }

  @Override
  public void add(String part) {
    if (hash == null && start.length() + part.length() > CHARACTERS) {
      hash = Hashing.sha256().newHasher().putUnencodedChars(start);
    }
    start.append(part, 0, Math.min(part.length(), CHARACTERS - start.length()));
    if (hash != null) {
      hash.putUnencodedChars(part);
    }
  }

  @Override
  public String end() {
    String text =
        hash == null
            ? start.toString()
            : start.substring(0, start.offsetByCodePoints(0, CHARACTERS / 2))
                + "\u2026"
                + hash.hash().toString().substring(0, HASH_DIGITS);
    start.setLength(0);
    hash = null;
    return text;
  }

  @Override
  public void write(char[] part, int offset, int length) {
    add(new String(part, offset, length));
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}

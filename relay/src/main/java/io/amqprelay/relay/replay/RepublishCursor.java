package io.amqprelay.relay.replay;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.store.Cursor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a stopped republish goes on.
 *
 * @param after the broker has confirmed this message and all before it
 * @param lastSeq the end that was fixed at the first start
 * @param run names the first start, and is in a header of each copy
 */
public record RepublishCursor(Cursor after, long lastSeq, String run) {
  private static final Pattern FORM = Pattern.compile("([\\w-]+)\\.(-?\\d{1,18})\\.([0-9a-f]{16})");

  /** Reads what {@link #toString} gave. An error starts with {@code key}. */
  public static RepublishCursor parse(String text, String key) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      throw new ConfigException(key, "must be the cursor that a stopped republish printed");
    }
    return new RepublishCursor(
        Cursor.parse(parts.group(1)), Long.parseLong(parts.group(2)), parts.group(3));
  }

  @Override
  public String toString() {
    return after + "." + lastSeq + "." + run;
  }
}

package io.amqprelay.message.json;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A duration as a whole number and a unit, such as {@code 90d}. */
public final class DurationText {
  /** A capital M is refused, since its writer may mean months. */
  private static final Pattern FORM = Pattern.compile("([0-9]{1,9}) ?([smhdSHD])");

  private static final String UNITS = "dhms";
  private static final long[] SECONDS = {86_400, 3_600, 60, 1};

  private DurationText() {}

  /** Null if the text has another form. */
  public static @Nullable Duration parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      return null;
    }
    int unit = UNITS.indexOf(parts.group(2).toLowerCase(Locale.ROOT));
    return Duration.ofSeconds(Long.parseLong(parts.group(1)) * SECONDS[unit]);
  }

  /** Its whole seconds, in the largest unit that divides them. */
  public static String of(Duration duration) {
    int unit = 0;
    while (duration.toSeconds() % SECONDS[unit] != 0) {
      unit++;
    }
    return duration.toSeconds() / SECONDS[unit] + UNITS.substring(unit, unit + 1);
  }
}

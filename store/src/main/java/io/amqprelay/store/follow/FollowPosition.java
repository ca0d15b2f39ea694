package io.amqprelay.store.follow;

import io.amqprelay.store.periods.Period;
import java.time.Instant;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How far a follower has read. Without periods, its text is CouchDB's sequence alone.
 *
 * @param plain the plain database's sequence
 * @param generation a period that is not in {@code periods} goes on from its mark of this
 *     generation; see {@link ClosedPeriods}
 * @param done in a position of the release before the marks, the last period that was no longer
 *     followed
 */
record FollowPosition(
    String plain, long generation, @Nullable Period done, SortedMap<Period, String> periods) {
  private static final Pattern SEQUENCE = Pattern.compile("[0-9]{1,18}-[\\w-]+");

  /** A client sends its position in a header, and proxies commonly take 8 kB of those in all. */
  static final int MOST_CHARACTERS = 2_000;

  /** A text of another form gives a sequence that CouchDB refuses. */
  static FollowPosition parse(String text) {
    String[] parts = text.split("\\.", -1);
    long generation = 0;
    Period done = null;
    SortedMap<Period, String> periods = new TreeMap<>();
    for (int i = 1; i < parts.length; i++) {
      String[] pair = parts[i].split("~", 2);
      Period period = Period.parse(pair[0]);
      if (i == 1 && parts[i].matches("[0-9]{1,18}")) {
        generation = Long.parseLong(parts[i]);
      } else if (period != null && pair.length == 1 && i == 1) {
        done = period;
      } else if (period != null && pair.length == 2 && SEQUENCE.matcher(pair[1]).matches()) {
        periods.put(period, pair[1]);
      } else {
        return new FollowPosition("0-wrong", 0, null, new TreeMap<>());
      }
    }
    return new FollowPosition(parts[0], generation, done, periods);
  }

  /**
   * Leaves out sequences until the text is short enough, from the oldest period on, but never of a
   * period that is being written. Such a period resumes from its mark, with repeats and no gap.
   */
  FollowPosition shortened(Instant now) {
    SortedMap<Period, String> fewer = new TreeMap<>(periods);
    int excess = text().length() - MOST_CHARACTERS;
    for (Map.Entry<Period, String> each : periods.entrySet()) {
      if (excess > 0 && !each.getKey().contains(now)) {
        fewer.remove(each.getKey());
        excess -= part(each.getKey(), each.getValue()).length();
      }
    }
    return new FollowPosition(plain, generation, done, fewer);
  }

  private static String part(Period period, String sequence) {
    return "." + period.id() + "~" + sequence;
  }

  String text() {
    StringBuilder text = new StringBuilder(plain).append(generation == 0 ? "" : "." + generation);
    text.append(done == null ? "" : "." + done.id());
    periods.forEach((period, sequence) -> text.append(part(period, sequence)));
    return text.toString();
  }
}

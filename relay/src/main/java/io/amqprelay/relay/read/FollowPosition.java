package io.amqprelay.relay.read;

import io.amqprelay.relay.periods.Period;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How far a follower has read. Without periods, its text is CouchDB's sequence alone.
 *
 * @param plain the plain database's sequence
 * @param done the last period that is no longer followed
 * @param open the sequences of later periods; one that is not here is read from its start
 */
record FollowPosition(String plain, @Nullable Period done, SortedMap<Period, String> open) {
  private static final Pattern SEQUENCE = Pattern.compile("[0-9]{1,18}-[\\w-]+");

  /** Null if the text has another form. Only CouchDB can tell whether its sequences are any. */
  static @Nullable FollowPosition parse(String text) {
    String[] parts = text.split("\\.", -1);
    Period done = null;
    SortedMap<Period, String> open = new TreeMap<>();
    for (int i = 1; i < parts.length; i++) {
      String[] pair = parts[i].split("~", 2);
      Period period = Period.parse(pair[0]);
      if (period != null && pair.length == 1 && i == 1) {
        done = period;
      } else if (period != null && pair.length == 2 && SEQUENCE.matcher(pair[1]).matches()) {
        open.put(period, pair[1]);
      } else {
        return null;
      }
    }
    return SEQUENCE.matcher(parts[0]).matches() ? new FollowPosition(parts[0], done, open) : null;
  }

  String text() {
    StringBuilder text = new StringBuilder(plain).append(done == null ? "" : "." + done.id());
    open.forEach((period, sequence) -> text.append('.').append(period.id() + '~' + sequence));
    return text.toString();
  }
}

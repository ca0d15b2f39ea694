package io.amqprelay.store;

import java.time.Duration;
import java.util.List;

/**
 * Reads messages as they are stored, whatever their {@code seq}, and misses none. It gives those
 * that its selection {@link Selection#covers covers}. Not thread-safe.
 */
public interface MessageFollower {
  /** Whether a text has a position's form. Only CouchDB can tell whether it is one. */
  static boolean mayBePosition(String text) {
    return text.matches("[0-9]{1,18}-[\\w.~-]++");
  }

  /** The next messages, oldest first. It may return none before the wait is over. */
  List<StoredMessage> next(Duration wait);

  /** Opaque. A follower that starts here misses nothing that {@link #next} has not returned. */
  String position();

  /** Whether the last step read all that its copies of the databases had. */
  boolean isAtEnd();

  /** About how many updates lie before the position. Two copies may count a little differently. */
  long updatesRead();
}

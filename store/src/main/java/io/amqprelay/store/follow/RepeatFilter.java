package io.amqprelay.store.follow;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Keeps a reader of {@code _changes} from returning a message twice. A cluster lists a message
 * again when its twin arrives or is deleted, and starts over when a copy of the database is
 * replaced. A database with one copy does neither, and needs no filter. Not thread-safe.
 */
final class RepeatFilter {
  static final int REMEMBERED = 10_000;

  /** The {@code seq}s of the last messages, in the order in which they were returned. */
  private final Map<String, Long> returned = new LinkedHashMap<>();

  private final long lateMicros;

  /** The greatest number that a position has started with. Only a rewind goes below it. */
  private long furthest;

  /** The {@code seq} up to which messages are forgotten, or are older than the reader. */
  private long forgottenUpTo;

  /** {@code startSeq} is the time at which a reader starts from now; 0 for one that resumes. */
  RepeatFilter(String position, long startSeq) {
    this(position, startSeq, Duration.ZERO);
  }

  /** In a rewind, a message up to {@code late} older than those forgotten still counts as new. */
  RepeatFilter(String position, long startSeq, Duration late) {
    lateMicros = late.toMillis() * 1000;
    furthest = ChangeFeed.updates(position);
    forgottenUpTo = startSeq;
  }

  /** Whether to return the document that {@code _changes} lists at this position. */
  boolean isNew(String position, JsonNode document) {
    boolean rewound = ChangeFeed.updates(position) <= furthest;
    reached(position);
    long seq = document.path("seq").asLong();
    // Outside a rewind an old seq is a late write, which must be returned.
    if ((rewound && seq <= forgottenUpTo - lateMicros)
        || returned.putIfAbsent(key(document), seq) != null) {
      return false;
    }
    if (returned.size() > REMEMBERED) {
      Iterator<Long> oldest = returned.values().iterator();
      forgottenUpTo = Math.max(forgottenUpTo, oldest.next());
      oldest.remove();
    }
    return true;
  }

  /** Notes a position that the reader has moved to. */
  void reached(String position) {
    furthest = Math.max(furthest, ChangeFeed.updates(position));
  }

  /** Twins are first revisions, and get one key. An edit counts as another message. */
  private static String key(JsonNode document) {
    String rev = document.path("_rev").asText();
    return (rev.startsWith("1-") ? "1" : rev) + " " + document.path("_id").asText();
  }
}

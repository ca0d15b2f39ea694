package io.amqprelay.store.follow;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Keeps a reader of {@code _changes} from returning a message twice. A cluster lists a message
 * again when its twin arrives or is deleted, and rewinds when a copy of the database goes away or
 * is replaced. A database with one copy does neither, and needs no filter.
 *
 * <p>It leaves out only messages that it knows by id. A {@code seq} says nothing, since an import
 * or a retry stores an old one at any time. Not thread-safe.
 */
final class RepeatFilter {
  static final int REMEMBERED = 10_000;

  /** The keys of the last messages, in the order in which they were returned. */
  private final Set<String> returned = new LinkedHashSet<>();

  /** The keys of the last messages before the reader's start. */
  private final Set<String> earlier = new HashSet<>();

  /** The greatest number that a position has started with. Only a rewind goes below it. */
  private long furthest;

  /** {@code before} are changes that were read before the position was taken. */
  RepeatFilter(String position, List<ChangeFeed.Change> before) {
    furthest = ChangeFeed.updates(position);
    before.forEach(change -> change.revisions().forEach(rev -> earlier.add(key(change.id(), rev))));
  }

  /** Whether to return the document that {@code _changes} lists at this position. */
  boolean isNew(String position, JsonNode document) {
    boolean rewound = ChangeFeed.updates(position) <= furthest;
    reached(position);
    String key = key(document.path("_id").asText(), Revisions.of(document));
    if ((rewound && earlier.contains(key)) || !returned.add(key)) {
      return false;
    }
    if (returned.size() > REMEMBERED) {
      returned.remove(returned.iterator().next());
    }
    return true;
  }

  /** Notes a position that the reader has moved to. */
  void reached(String position) {
    furthest = Math.max(furthest, ChangeFeed.updates(position));
  }

  /** Twins are first revisions, and get one key. An edit counts as another message. */
  private static String key(String id, String rev) {
    return (rev.startsWith("1-") ? "1" : rev) + " " + id;
  }
}

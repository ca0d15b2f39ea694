package io.amqprelay.ledger;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What the relays acknowledged of each listener, and so what the config must say. An id is added
 * once. A command with no result may or may not take effect, even much later. Thread-safe.
 */
final class ListenerHistory {
  enum State {
    /** Its {@code add} had no result, so it may be there or not. */
    ADD_IN_DOUBT,
    /** Its {@code add} had no result and may still arrive, although a {@code remove} had one. */
    ABANDONED,
    ADDED,
    /** It was added, and a {@code remove} had no result. */
    REMOVE_IN_DOUBT,
    REMOVED
  }

  private final Map<String, State> states = new LinkedHashMap<>();
  private final Map<String, String> queues = new LinkedHashMap<>();

  synchronized void added(String id, String queue) {
    states.put(id, State.ADDED);
    queues.put(id, queue);
  }

  synchronized void addInDoubt(String id) {
    states.put(id, State.ADD_IN_DOUBT);
  }

  synchronized void removeInDoubt(String id) {
    states.replace(id, State.ADDED, State.REMOVE_IN_DOUBT);
  }

  /**
   * Notes the result of a {@code remove}. It is a breach if that did not find an added listener.
   */
  synchronized Optional<String> removed(String id, boolean found) {
    State before = states.get(id);
    states.put(id, before == State.ADD_IN_DOUBT ? State.ABANDONED : State.REMOVED);
    return before == State.ADDED && !found
        ? Optional.of("listener " + id + " had vanished before its removal")
        : Optional.empty();
  }

  synchronized List<String> in(State... wanted) {
    return states.keySet().stream().filter(id -> List.of(wanted).contains(states.get(id))).toList();
  }

  /** The breaches in a list of ids, such as the config document's. */
  synchronized List<String> breachesIn(String source, Collection<String> ids) {
    List<String> breaches = new ArrayList<>();
    in(State.ADDED).stream()
        .filter(id -> !ids.contains(id))
        .forEach(id -> breaches.add("listener " + id + " has vanished from " + source));
    in(State.REMOVED).stream()
        .filter(ids::contains)
        .forEach(id -> breaches.add("listener " + id + " was removed, and is in " + source));
    return breaches;
  }

  /** A breach for each added listener whose queue does not exist. */
  synchronized List<String> missingQueues(Predicate<String> exists) {
    return in(State.ADDED).stream()
        .filter(id -> !exists.test(queues.get(id)))
        .map(id -> "listener " + id + " has lost its queue " + queues.get(id))
        .toList();
  }
}

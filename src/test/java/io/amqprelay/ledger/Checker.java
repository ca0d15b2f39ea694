package io.amqprelay.ledger;

import io.amqprelay.ledger.QueueHistory.Delivery;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * Sets a queue's feed against its history. A pure function.
 *
 * <p>Each delivery of a message gives it a <em>place</em>: one for each time that it was published,
 * and one for each redelivery that a crash or a lost broker connection explains. A message may be
 * stored once for each place (once in all, if it has an id or comes from a stream), and the feed
 * must follow the order of the places. So a message that was in flight may move, but only to where
 * the broker delivered it again, and a CouchDB outage excuses nothing.
 */
final class Checker {
  private Checker() {}

  /** The order counts only if it is promised, which is when the queue has one consumer. */
  static MessageCounts check(
      QueueHistory history,
      List<LedgerDocument> feed,
      List<InjectedFault> faults,
      boolean ordered) {
    return check(
        history,
        feed,
        ordered,
        (earlier, later) -> faults.stream().anyMatch(f -> f.explainsRedelivery(earlier, later)));
  }

  /**
   * For a cluster, where several relays share a queue and so promise no order. Every redelivery is
   * explained there, since nodes rejoin and queues change their leaders between the faults too.
   */
  static MessageCounts checkOnCluster(QueueHistory history, List<LedgerDocument> feed) {
    return check(history, feed, false, (earlier, later) -> true);
  }

  private static MessageCounts check(
      QueueHistory history,
      List<LedgerDocument> feed,
      boolean ordered,
      BiPredicate<Long, Long> explainsRedelivery) {
    Map<Integer, List<Integer>> places = places(history, explainsRedelivery);
    Map<Integer, Integer> documents = new HashMap<>();
    List<List<Integer>> byDelivery = new ArrayList<>();
    List<List<Integer>> byPublishing = new ArrayList<>();
    BitSet lost = history.confirmed();
    int unexpected = 0;
    int repeated = 0;
    int repeatedWithId = 0;
    int repeatedWithoutCause = 0;
    for (LedgerDocument stored :
        feed.stream().sorted(Comparator.comparingLong(LedgerDocument::seq)).toList()) {
      int n = stored.n();
      if (!stored.intact() || history.timesPublished(n) == 0 || !places.containsKey(n)) {
        unexpected++;
        continue;
      }
      int count = documents.merge(n, 1, Integer::sum);
      if (count == 1) {
        lost.clear(n);
        byPublishing.add(List.of(n));
        byDelivery.add(places.get(n));
      } else if (LedgerMessage.hasId(n) || history.type() == QueueType.STREAM) {
        repeatedWithId++;
      } else if (count > places.get(n).size()) {
        repeatedWithoutCause++;
      } else {
        repeated++;
        byDelivery.add(places.get(n));
      }
    }
    return new MessageCounts(
        history.confirmed().cardinality(),
        history.copies(),
        redeliveries(history, places),
        repeated,
        ordered ? misplaced(byPublishing) : 0,
        lost.cardinality(),
        unexpected,
        repeatedWithId,
        repeatedWithoutCause,
        ordered ? misplaced(byDelivery) : 0);
  }

  /** Each message's places, as rising positions among the queue's deliveries. */
  private static Map<Integer, List<Integer>> places(
      QueueHistory history, BiPredicate<Long, Long> explainsRedelivery) {
    List<Delivery> deliveries = history.deliveries();
    Map<Integer, List<Integer>> places = new HashMap<>();
    Map<Integer, Long> lastDelivered = new HashMap<>();
    Map<Integer, Integer> unexplained = new HashMap<>();
    for (int position = 0; position < deliveries.size(); position++) {
      Delivery delivery = deliveries.get(position);
      int n = delivery.n();
      Long earlier = lastDelivered.put(n, delivery.time());
      boolean explained = earlier != null && explainsRedelivery.test(earlier, delivery.time());
      if (explained || unexplained.merge(n, 1, Integer::sum) <= history.timesPublished(n)) {
        places.computeIfAbsent(n, unused -> new ArrayList<>(1)).add(position);
      }
    }
    return places;
  }

  private static int redeliveries(QueueHistory history, Map<Integer, List<Integer>> places) {
    return places.entrySet().stream()
        .mapToInt(e -> Math.max(0, e.getValue().size() - history.timesPublished(e.getKey())))
        .sum();
  }

  /**
   * The fewest items to take out so that the others can each have one of their places, in rising
   * order. This is Hunt and Szymanski's longest common subsequence: {@code ends[k]} is the lowest
   * place at which a rising run of {@code k + 1} items ends.
   */
  private static int misplaced(List<List<Integer>> items) {
    List<Integer> ends = new ArrayList<>();
    for (List<Integer> places : items) {
      // From the highest down, so that an item cannot follow itself.
      for (int i = places.size() - 1; i >= 0; i--) {
        int found = Collections.binarySearch(ends, places.get(i));
        int k = found >= 0 ? found : -found - 1;
        if (k == ends.size()) {
          ends.add(places.get(i));
        } else {
          ends.set(k, places.get(i));
        }
      }
    }
    return items.size() - ends.size();
  }
}

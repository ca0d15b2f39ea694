package io.amqprelay.relay.read;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Merges sorted sources into one, in which each position comes once. Not thread-safe. */
final class CandidateMerge {
  private record Source(Candidate first, Iterator<Candidate> rest) {}

  /** Sources that are opened only once the merge has reached a position before all of theirs. */
  record Deferred(Cursor start, Supplier<List<Iterator<Candidate>>> open) {}

  private final Comparator<Cursor> order;
  private final PriorityQueue<Deferred> deferred;
  private final PriorityQueue<Source> sources;
  private @Nullable Candidate next;

  CandidateMerge(List<Deferred> all, Comparator<Cursor> order) {
    this.order = order;
    sources = new PriorityQueue<>(Comparator.comparing(it -> it.first().position(), order));
    deferred = new PriorityQueue<>(Comparator.comparing(Deferred::start, order));
    deferred.addAll(all);
  }

  private void openReached() {
    while (!deferred.isEmpty()
        && (sources.isEmpty()
            || order.compare(deferred.element().start(), sources.element().first().position())
                <= 0)) {
      deferred.remove().open().get().forEach(this::offer);
    }
  }

  private void offer(Iterator<Candidate> source) {
    if (source.hasNext()) {
      sources.add(new Source(source.next(), source));
    }
  }

  /** The next one, which stays the next until {@link #advance}; null at the end. */
  @Nullable Candidate peek() {
    if (next == null) {
      openReached();
    }
    if (next == null && !sources.isEmpty()) {
      Candidate found = take();
      while (!sources.isEmpty() && sources.element().first().position().equals(found.position())) {
        Candidate repeat = take();
        found = found.possible() ? found : repeat;
      }
      next = found;
    }
    return next;
  }

  void advance() {
    next = null;
  }

  private Candidate take() {
    Source source = requireNonNull(sources.poll());
    offer(source.rest());
    return source.first();
  }
}

package io.amqprelay.relay.reconcile;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.relay.consume.OutcomeCounts;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Says how a listener is doing, for {@code status}. Thread-safe. */
final class ListenerReporter {
  private final Listener listener;
  private final String queue;
  private final OutcomeCounts counts;
  private final ErrorState errors;
  private final FilterWatch filterWatch;
  private final QueueDepth depth = new QueueDepth();

  ListenerReporter(Listener listener, OutcomeCounts counts, ErrorState errors) {
    this.listener = listener;
    this.counts = counts;
    this.errors = errors;
    queue = listener.placement().queue();
    filterWatch = new FilterWatch(counts);
  }

  /** The statuses of the listeners that are shown, with the draining ones last. */
  static List<ListenerStatus> statuses(List<Listener> listeners, @Nullable String outage) {
    List<Listener> shown = listeners.stream().filter(Listener::isShown).toList();
    Map<String, List<ListenSpec>> byQueue =
        shown.stream()
            .map(Listener::placement)
            .collect(groupingBy(Placement::queue, mapping(Placement::spec, toList())));
    return shown.stream()
        .sorted(Comparator.comparing(it -> it.role() == ListenerRole.DRAINING))
        .map(
            it ->
                it.reporter()
                    .status(outage, byQueue.getOrDefault(it.placement().queue(), List.of())))
        .toList();
  }

  /** Refreshes the lengths of the listeners' queues. Takes a second at most. */
  static void sampleDepths(
      List<Listener> listeners, @Nullable BrokerSession session, Executor threads) {
    if (session == null) {
      listeners.forEach(it -> it.reporter().depth.forget());
      return;
    }
    CompletableFuture.allOf(
            listeners.stream()
                .filter(Listener::isShown)
                .map(Listener::reporter)
                .map(it -> it.depth.refresh(() -> it.readDepth(session), threads))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  void specIs(ListenSpec spec) {
    filterWatch.commandIs(spec.command());
  }

  private ListenerStatus status(@Nullable String outage, List<ListenSpec> onItsQueue) {
    String failure = errors.cause();
    String obstacle =
        listener.sink().problemFor(listener.spec().id()) != null
            ? listener.sink().problemFor(listener.spec().id())
            : outage;
    if (obstacle == null && listener.isStuck() && !listener.reader().isConsuming()) {
      obstacle = "a server has not answered yet about the queue " + queue;
    }
    ListenerStatus.State state;
    if (failure != null) {
      state = ListenerStatus.State.FAILED;
    } else if (listener.isPaused()) {
      state = ListenerStatus.State.PAUSED;
    } else if (listener.role() == ListenerRole.DRAINING
        || listener.role() == ListenerRole.LEAVING) {
      state = ListenerStatus.State.DRAINING;
    } else if (listener.consumer().isStandby()) {
      state = ListenerStatus.State.STANDBY;
    } else {
      boolean flows = obstacle == null && listener.reader().isConsuming();
      state = flows ? ListenerStatus.State.RUNNING : ListenerStatus.State.WAITING;
    }
    QueueDepth.Counts inQueue = depth.counts();
    int held = listener.reader().held() + listener.standIn().held();
    return new ListenerStatus(
        listener.spec().id(),
        queue,
        state,
        counts.of(DeliveryOutcome.STORED),
        counts.of(DeliveryOutcome.REPEATED),
        counts.of(DeliveryOutcome.REJECTED),
        counts.of(DeliveryOutcome.FILTERED),
        inQueue == null ? null : (long) inQueue.ready() + held,
        held,
        inQueue == null ? null : inQueue.consumers(),
        failure != null ? failure : obstacle,
        allWarnings(onItsQueue));
  }

  private List<String> allWarnings(List<ListenSpec> onItsQueue) {
    List<String> all = new ArrayList<>(listener.declarer().warnings());
    if (listener.role() == ListenerRole.SAVED) {
      all.addAll(SpecWarnings.of(listener.spec(), listener.declarer().exchangeTypes()));
      all.addAll(
          listener.reader().isStream()
              ? List.of()
              : SpecWarnings.sharedQueue(listener.spec(), onItsQueue));
      all.addAll(filterWatch.warnings());
    }
    return all;
  }

  /**
   * A stream's length includes what was read. An exclusive queue can be asked only on the
   * consumers' connection, where the answer waits behind the deliveries.
   */
  private QueueDepth.Counts readDepth(BrokerSession session) {
    boolean countable =
        !listener.reader().isStream() && !listener.isExclusive() && !queue.isEmpty();
    return countable ? new QueueDepth.Counts(listener.inspect(session)) : QueueDepth.Counts.NONE;
  }
}

package io.amqprelay.relay.reconcile;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.RebindSchedule;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.message.document.IdAssigner;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.TopologyCleaner;
import io.amqprelay.relay.write.DatabaseWriters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes what runs match what the config document says. Booting, reconnecting and applying a change
 * are all {@link #reconcile}. Thread-safe. Calls to a server about one queue run in {@link
 * QueueTasks}.
 */
public final class ListenerReconciler {
  /** How many listeners one round declares again. */
  private static final int REBIND_BATCH = 4;

  private final ListenerContext context;
  private final RunningListeners running;
  private final TopologyCleaner cleaner;
  private final DrainRecords drainRecords;
  private final BuiltInQueues builtInQueues;
  private final QueueTasks tasks = new QueueTasks();
  private final Executor samplers = DaemonThreads.pool("backlog", 8);
  private final RebindSchedule<Listener> rebinding = new RebindSchedule<>(REBIND_BATCH);
  private final ErrorState cleanupErrors = new ErrorState("clearing up after changed listeners");

  /**
   * Starts nothing yet.
   *
   * @param builtIn listeners to run beside the saved ones, unless a saved listener has the same id
   * @param changed asks for a call of {@link #reconcile} soon, and must not block
   */
  public ListenerReconciler(
      DatabaseWriters writers,
      ConfigDocument config,
      Function<Config, List<ListenSpec>> builtIn,
      Runnable changed) {

    context = new ListenerContext(writers, config, new IdAssigner(), changed);
    cleaner = new TopologyCleaner(config);
    running = new RunningListeners(context, builtIn, cleaner, tasks);
    drainRecords = new DrainRecords(config, cleaner);
    builtInQueues = new BuiltInQueues(context, cleaner, tasks);
  }

  /**
   * Starts a step for each queue that is not busy, and waits for none. Only one thread may call
   * this.
   */
  public void reconcile(BrokerSession session) {
    boolean loaded = tryCleanup(session, () -> cleaner.load(session));
    applyConfig(session.isLeader());
    for (Listener listener : rebinding.due(running.all())) {
      // The answer about an exclusive queue waits behind the deliveries, and might time out.
      if (!listener.isExclusive()
          || running.all().stream().allMatch(it -> it.reader().held() == 0)) {
        listener.declarer().declareAgain();
      }
    }
    Map<String, List<Runnable>> work = new LinkedHashMap<>();
    for (Listener listener : running.all()) {
      work.computeIfAbsent(QueueTasks.key(listener.placement()), key -> new ArrayList<>())
          .add(() -> listener.step(session));
    }
    List<TopologyCleaner.Change> changes = dueChanges(session);
    for (TopologyCleaner.Change change : changes) {
      work.computeIfAbsent(QueueTasks.key(change.old()), key -> new ArrayList<>())
          .add(() -> cleanUp(session, change));
    }
    work.forEach((key, steps) -> tasks.offer(key, () -> steps.forEach(Runnable::run)));
    Config config = context.config().current();
    List<Placement> runningBuiltIn =
        running.builtIn(config).stream().filter(it -> config.listener(it.id()).isEmpty()).toList();
    tasks.offer(QueueSpec.INTERNAL_PREFIX, () -> builtInQueues.step(session, runningBuiltIn));
    boolean resolved =
        tryCleanup(session, context.config()::resolveConflicts)
            && tryCleanup(session, drainRecords::record)
            && tryCleanup(session, () -> cleaner.keepDrains(session));
    if (loaded && tryCleanup(session, cleaner::saveIfDue) && resolved && changes.isEmpty()) {
      cleanupErrors.clear();
    }
  }

  /**
   * Takes the steps and cleans up for one listener id, on this thread, so that a command has taken
   * effect by its reply. What is still busy at the deadline is left to the next rounds.
   */
  void reconcileNow(BrokerSession session, String id, Deadline deadline) {
    tryCleanup(session, () -> cleaner.load(session));
    applyConfig(session.isLeader());
    for (Listener listener : running.all()) {
      if (listener.placement().id().equals(id)) {
        tasks.run(QueueTasks.key(listener.placement()), deadline, () -> listener.step(session));
      }
    }
    for (TopologyCleaner.Change change : running.changes(session, it -> it.old().id().equals(id))) {
      tasks.run(QueueTasks.key(change.old()), deadline, () -> cleanUp(session, change));
    }
  }

  /** Waits for the steps that are under way, but not for those that are stuck. */
  public void awaitSteps() {
    tasks.awaitAll(Duration.ofSeconds(3));
  }

  /** Adds the listeners that the config calls for, and retires the others. */
  public void applyConfig(boolean leader) {
    running.applyConfig(leader);
  }

  RunningListeners running() {
    return running;
  }

  QueueTasks tasks() {
    return tasks;
  }

  TopologyCleaner cleaner() {
    return cleaner;
  }

  /**
   * An edit may replace a listener by one with another id, which must be bound first. So a removal
   * waits for the new and changed listeners, except one that is stuck and has other sources.
   */
  private List<TopologyCleaner.Change> dueChanges(BrokerSession session) {
    synchronized (running) {
      List<Listener> unbound =
          running.all().stream()
              .filter(it -> it.role() == ListenerRole.SAVED || it.role() == ListenerRole.BUILT_IN)
              .filter(it -> !it.hasAttempted(session))
              .filter(it -> !it.placement().equals(cleaner.lastDeclared(it.placement().id())))
              .toList();
      return running.changes(
          session,
          change ->
              change.now() != null
                  || unbound.stream()
                      .allMatch(it -> it.isStuck() && !sharesSource(it.placement(), change.old())));
    }
  }

  private static boolean sharesSource(Placement one, Placement other) {
    List<String> exchanges = one.spec().bindings().stream().map(BindingSpec::exchange).toList();
    return one.queue().equals(other.queue())
        || other.spec().bindings().stream()
            .map(BindingSpec::exchange)
            .anyMatch(exchanges::contains);
  }

  private void cleanUp(BrokerSession session, TopologyCleaner.Change change) {
    tryCleanup(
        session, () -> cleaner.cleanUp(session, change, running.bindingsOf(change.old().queue())));
  }

  /**
   * Only the leader cleans up, and only while it can read the config. Returns whether the step ran
   * to its end.
   */
  private boolean tryCleanup(BrokerSession session, Runnable step) {
    if (running.isStopping() || !session.isLeader() || context.config().outage() != null) {
      return false;
    }
    try {
      step.run();
      return true;
    } catch (RuntimeException e) {
      if (!session.isLost(e)) {
        cleanupErrors.report(e);
      }
      return false;
    }
  }

  /** Refreshes the queues' lengths for {@link #statuses}. Takes a second at most. */
  public void sampleDepths(@Nullable BrokerSession session) {
    ListenerReporter.sampleDepths(running.all(), session, samplers);
  }

  /** The outage is what keeps the whole relay from consuming, if anything does. */
  public List<ListenerStatus> statuses(@Nullable String outage) {
    return ListenerReporter.statuses(running.all(), outage);
  }

  public Optional<String> problem() {
    return Optional.ofNullable(cleanupErrors.cause())
        .or(() -> Optional.ofNullable(builtInQueues.problem()));
  }

  /** Takes no more deliveries, and waits until those that are held are stored. */
  public void finish(Deadline deadline) {
    running.all().forEach(listener -> listener.reader().stopConsuming());
    deadline.await(
        () -> running.all().stream().allMatch(listener -> listener.reader().isSettled()));
  }

  /** Like {@link #finish}, and for good. */
  public void stop(Deadline deadline) {
    running.stop();
    finish(deadline);
  }

  /** Acks every stored message. Call this before the session closes. */
  public void ackAllDone() {
    running.all().forEach(listener -> listener.reader().ackAllDone());
  }

  /** Saves the offsets and what is declared. Call this after the last ack. */
  public void saveProgress() {
    running.all().forEach(listener -> listener.reader().saveOffset());
    if (context.config().outage() == null) {
      cleaner.save();
    }
  }
}

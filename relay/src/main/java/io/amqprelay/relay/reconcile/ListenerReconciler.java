package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.RebindSchedule;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.BacklogRedaction;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.message.document.IdAssigner;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import io.amqprelay.relay.write.DatabaseWriters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes what runs match what the config document says. Booting, reconnecting and applying a change
 * are all {@link #reconcile}. Thread-safe: its monitor guards the set of listeners and is never
 * held during a call to a server. Those calls run in {@link QueueTasks}.
 */
public final class ListenerReconciler {
  /** How many listeners one round declares again. */
  private static final int REBIND_BATCH = 4;

  private final ListenerContext context;
  private final Function<Config, List<ListenSpec>> builtIn;
  private final TopologyCleaner cleaner;
  private final DrainRecords drainRecords;
  private final BuiltInQueues builtInQueues;
  private final QueueTasks tasks = new QueueTasks();
  private final Executor samplers = DaemonThreads.pool("backlog", 8);
  private final RebindSchedule<Listener> rebinding = new RebindSchedule<>(REBIND_BATCH);
  private final ErrorState cleanupErrors = new ErrorState("clearing up after changed listeners");
  private final Map<Key, Listener> running = new LinkedHashMap<>();

  /** The listeners that {@code add} has started and not saved yet. */
  private final Set<Key> adding = new HashSet<>();

  /** The config that the listeners were made from. A newer one may have some that are not bound. */
  private @Nullable Config applied;

  private volatile List<Listener> snapshot = List.of();
  private volatile boolean stopping;

  private record Key(String id, String queue) {
    Key(Placement placement) {
      this(placement.id(), placement.queue());
    }
  }

  /**
   * Starts nothing yet.
   *
   * @param builtIn listeners to run beside the saved ones, unless one of those has the same id
   * @param changed asks for a call of {@link #reconcile} soon; it must not block
   */
  public ListenerReconciler(
      DatabaseWriters writers,
      ConfigDocument config,
      Function<Config, List<ListenSpec>> builtIn,
      Runnable changed) {
    this.builtIn = builtIn;
    context = new ListenerContext(writers, config, new IdAssigner(), changed);
    cleaner = new TopologyCleaner(config);
    drainRecords = new DrainRecords(config, cleaner);
    builtInQueues = new BuiltInQueues(context, cleaner, tasks);
  }

  /** Starts a step for each queue that is not busy, and waits for none. One thread calls it. */
  public void reconcile(BrokerSession session) {
    boolean loaded = tryCleanup(session, () -> cleaner.load(session));
    applyConfig(session.isLeader());
    for (Listener listener : rebinding.due(snapshot)) {
      // The answer about an exclusive queue waits behind the deliveries, and might time out.
      if (!listener.isExclusive() || snapshot.stream().allMatch(it -> it.reader().held() == 0)) {
        listener.declareAgain();
      }
    }
    Map<String, List<Runnable>> work = new LinkedHashMap<>();
    for (Listener listener : snapshot) {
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
        builtIn(config).stream().filter(it -> config.listener(it.id()).isEmpty()).toList();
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
   * The same for one id, on this thread, so that a command has taken effect by its reply. What is
   * still busy at the deadline is left to the next rounds.
   */
  void reconcileNow(BrokerSession session, String id, Deadline deadline) {
    tryCleanup(session, () -> cleaner.load(session));
    applyConfig(session.isLeader());
    for (Listener listener : snapshot) {
      if (listener.placement().id().equals(id)) {
        tasks.run(QueueTasks.key(listener.placement()), deadline, () -> listener.step(session));
      }
    }
    for (TopologyCleaner.Change change : changes(session, it -> it.old().id().equals(id))) {
      tasks.run(QueueTasks.key(change.old()), deadline, () -> cleanUp(session, change));
    }
  }

  /** The built-in listeners that this relay runs unless a saved one has their id. */
  List<Placement> builtIn(Config config) {
    return builtIn.apply(config).stream().map(it -> new Placement(it, it.queueName())).toList();
  }

  /**
   * Whether a removed listener is storing the backlog of this one's queue, and judges it otherwise.
   */
  boolean isLeavingUnderAnotherCommand(Placement next) {
    return snapshot.stream()
        .filter(it -> it.role() == ListenerRole.LEAVING && it.isShown())
        .map(Listener::placement)
        .anyMatch(
            old ->
                old.queue().equals(next.queue())
                    && !BacklogRedaction.withDropOf(old.spec(), next.spec())
                        .command()
                        .equals(next.spec().command()));
  }

  /** How many messages of a queue this relay holds. */
  int held(String queue) {
    return snapshot.stream()
        .filter(it -> it.placement().queue().equals(queue))
        .mapToInt(it -> it.reader().held())
        .sum();
  }

  /** Waits until a listener has closed its consumers, except on queues that are being drained. */
  void awaitClosed(String id, Deadline deadline) {
    deadline.await(
        () ->
            snapshot.stream()
                .filter(it -> it.placement().id().equals(id) && it.role() != ListenerRole.DRAINING)
                .noneMatch(it -> it.reader().isOpen()));
  }

  /** Waits for the steps that are under way, but not for those that are stuck. */
  public void awaitSteps() {
    tasks.awaitAll(Duration.ofSeconds(3));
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
  private synchronized List<TopologyCleaner.Change> dueChanges(BrokerSession session) {
    List<Listener> unbound =
        snapshot.stream()
            .filter(it -> it.role() == ListenerRole.SAVED || it.role() == ListenerRole.BUILT_IN)
            .filter(it -> !it.hasAttempted(session))
            .filter(it -> !it.placement().equals(cleaner.lastDeclared(it.placement().id())))
            .toList();
    return changes(
        session,
        change ->
            change.now() != null
                || unbound.stream()
                    .allMatch(it -> it.isStuck() && !sharesSource(it.placement(), change.old())));
  }

  private static boolean sharesSource(Placement one, Placement other) {
    List<String> exchanges = one.spec().bindings().stream().map(BindingSpec::exchange).toList();
    return one.queue().equals(other.queue())
        || other.spec().bindings().stream()
            .map(BindingSpec::exchange)
            .anyMatch(exchanges::contains);
  }

  private synchronized List<TopologyCleaner.Change> changes(
      BrokerSession session, Predicate<TopologyCleaner.Change> due) {
    List<Placement> inPlace =
        snapshot.stream()
            .filter(listener -> !adding.contains(new Key(listener.placement())))
            .map(listener -> listener.inPlace(session))
            .filter(Objects::nonNull)
            .toList();
    return cleaner.changes(session, requireNonNull(applied), inPlace).stream().filter(due).toList();
  }

  private void cleanUp(BrokerSession session, TopologyCleaner.Change change) {
    tryCleanup(session, () -> cleaner.cleanUp(session, change, bindingsOf(change.old().queue())));
  }

  /** Only the leader cleans up, and only while it can read the config. Returns whether it did. */
  private boolean tryCleanup(BrokerSession session, Runnable step) {
    if (stopping || !session.isLeader() || context.config().outage() != null) {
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

  /** The bindings that the listeners on a queue need, built-in ones too. */
  List<BindingSpec> bindingsOf(String queue) {
    List<BindingSpec> needed = new ArrayList<>(context.config().current().bindingsOf(queue));
    snapshot.stream()
        .filter(it -> it.role() == ListenerRole.BUILT_IN && it.placement().queue().equals(queue))
        .forEach(it -> needed.addAll(it.placement().spec().bindings()));
    return needed;
  }

  /** Has a listener for each that the config calls for, and retires the others. */
  public synchronized void applyConfig(boolean leader) {
    Config config = context.config().current();
    applied = config;
    Set<Listener> wanted = new HashSet<>();
    if (!stopping) {
      adding.forEach(key -> wanted.add(running.get(key)));
      config.listen().forEach(placement -> wanted.add(assign(placement, ListenerRole.SAVED)));
      for (Placement plain : builtIn(config)) {
        if (config.listener(plain.id()).isEmpty()) {
          wanted.add(assign(redactedForBacklog(plain, config), ListenerRole.BUILT_IN));
        }
      }
      Set<String> inUse = new HashSet<>();
      wanted.forEach(listener -> inUse.add(listener.placement().queue()));
      for (Placement old : config.draining()) {
        if (leader && !inUse.contains(old.queue())) {
          wanted.add(assign(old, ListenerRole.DRAINING));
        }
      }
    }
    for (Listener listener : running.values()) {
      if (!wanted.contains(listener)) {
        listener.leave(config.listen());
        if (stopping || wanted.stream().anyMatch(it -> takesOver(it, listener))) {
          listener.retire();
        }
      }
    }
    running.values().removeIf(it -> !wanted.contains(it) && isFinished(it));
    snapshot = List.copyOf(running.values());
  }

  /** A built-in listener gets the backlog of a removed listener that had its id and its queue. */
  private static Placement redactedForBacklog(Placement builtIn, Config config) {
    return DrainRecords.drainOf(config, builtIn.queue())
        .map(old -> BacklogRedaction.withDropOf(builtIn.spec(), old.spec()))
        .map(spec -> new Placement(spec, builtIn.queue()))
        .orElse(builtIn);
  }

  private static boolean takesOver(Listener next, Listener old) {
    return next.placement().queue().equals(old.placement().queue()) && next.reader().isConsuming();
  }

  /** A step that is under way may still open a channel. */
  private boolean isFinished(Listener listener) {
    return listener.role() == ListenerRole.RETIRED
        && !tasks.isBusy(QueueTasks.key(listener.placement()))
        && !listener.isOpen();
  }

  private Listener assign(Placement placement, ListenerRole role) {
    String messageDb = context.config().current().settings().messageDb();
    String db = requireNonNullElse(placement.spec().command().db(), messageDb);
    ListenerTarget target = new ListenerTarget(placement.spec(), context.writers().sinkFor(db));
    Listener listener =
        running.computeIfAbsent(
            new Key(placement), key -> new Listener(key.queue(), target, context, cleaner));
    if (!adding.contains(new Key(placement))) {
      listener.assign(target, role);
    }
    return listener;
  }

  /**
   * Starts a listener, and saves it once it consumes. One that consumes already keeps its old spec
   * until the new one is saved. Call it in the task of the listener's queue.
   */
  void startAndSave(
      BrokerSession session, Declaration declaration, Deadline deadline, Runnable save) {
    Placement placement = declaration.placement();
    Key key = new Key(placement);
    try {
      Listener old;
      synchronized (this) {
        old = running.get(key);
      }
      if (old == null || !old.reader().isConsuming()) {
        if (old != null && !deadline.await(old.reader()::isSettled)) {
          throw new ServerException("the listener's last messages are not stored yet; try again");
        }
        beginAdding(placement).start(session, declaration);
      }
      if (!session.isLeader()) {
        throw new ServerException("this relay is no longer the leader; try again");
      }
      save.run();
    } finally {
      synchronized (this) {
        adding.remove(key);
        applyConfig(session.isLeader());
      }
    }
  }

  /**
   * Closes the consumer of a listener that was not saved, so that its queue counts as unused. A
   * queue that was made for it has no backlog to store first.
   */
  void closeRetired(BrokerSession session, Declaration unsaved) {
    for (Listener listener : snapshot) {
      if (new Key(listener.placement()).equals(new Key(unsaved.placement()))) {
        if (listener.role() == ListenerRole.LEAVING && unsaved.madeQueue()) {
          listener.retire();
        }
        if (listener.role() == ListenerRole.LEAVING || listener.role() == ListenerRole.RETIRED) {
          listener.step(session);
        }
      }
    }
  }

  private synchronized Listener beginAdding(Placement placement) {
    if (stopping) {
      throw new ServerException("the relay is stopping");
    }
    Listener listener = assign(placement, ListenerRole.SAVED);
    adding.add(new Key(placement));
    snapshot = List.copyOf(running.values());
    return listener;
  }

  /** Refreshes the queues' lengths for {@link #statuses}. Takes a second at most. */
  public void sampleDepths(@Nullable BrokerSession session) {
    if (session == null) {
      snapshot.forEach(listener -> listener.depth().forget());
      return;
    }
    List<BooleanSupplier> samples =
        snapshot.stream()
            .filter(Listener::isShown)
            .map(it -> it.depth().refresh(() -> it.readDepth(session), samplers))
            .toList();
    Deadline.in(Duration.ofSeconds(1))
        .await(() -> samples.stream().allMatch(BooleanSupplier::getAsBoolean));
  }

  /** The outage is what keeps the whole relay from consuming, if anything does. */
  public List<ListenerStatus> statuses(@Nullable String outage) {
    Map<String, List<ListenSpec>> byQueue =
        snapshot.stream()
            .filter(Listener::isShown)
            .map(Listener::placement)
            .collect(groupingBy(Placement::queue, mapping(Placement::spec, toList())));
    return snapshot.stream()
        .filter(Listener::isShown)
        .sorted(Comparator.comparing(listener -> listener.role() == ListenerRole.DRAINING))
        .map(
            listener ->
                listener.status(
                    outage, byQueue.getOrDefault(listener.placement().queue(), List.of())))
        .toList();
  }

  public Optional<String> problem() {
    return Optional.ofNullable(cleanupErrors.cause())
        .or(() -> Optional.ofNullable(builtInQueues.problem()));
  }

  /** Takes no more deliveries, and waits until those that are held are stored. */
  public void finish(Deadline deadline) {
    snapshot.forEach(listener -> listener.reader().stopConsuming());
    deadline.await(() -> snapshot.stream().allMatch(listener -> listener.reader().isSettled()));
  }

  /** Like {@link #finish}, and for good. */
  public void stop(Deadline deadline) {
    synchronized (this) {
      stopping = true;
      snapshot.forEach(Listener::retire);
    }
    finish(deadline);
  }

  /** Acks every stored message. Call it before the session closes. */
  public void ackAllDone() {
    snapshot.forEach(listener -> listener.reader().ackAllDone());
  }

  /** Saves the offsets and what is declared. Call it after the last ack. */
  public void saveProgress() {
    snapshot.forEach(listener -> listener.reader().saveOffset());
    if (context.config().outage() == null) {
      cleaner.save();
    }
  }
}

package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.BacklogRedaction;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The set of listeners that run on this relay. Thread-safe: the monitor guards the set, and is
 * never held during a call to a server.
 */
final class RunningListeners {
  private final ListenerContext context;
  private final Function<Config, List<ListenSpec>> builtIn;
  private final TopologyCleaner cleaner;
  private final QueueTasks tasks;
  private final Map<Key, Listener> running = new LinkedHashMap<>();

  /** The listeners that {@code add} has started and not saved yet. */
  private final Set<Key> adding = new HashSet<>();

  /**
   * The config that the listeners were made from. A newer config may have listeners that are not
   * bound yet.
   */
  private @Nullable Config applied;

  private volatile List<Listener> snapshot = List.of();
  private volatile boolean stopping;

  private record Key(String id, String queue) {
    Key(Placement placement) {
      this(placement.id(), placement.queue());
    }
  }

  RunningListeners(
      ListenerContext context,
      Function<Config, List<ListenSpec>> builtIn,
      TopologyCleaner cleaner,
      QueueTasks tasks) {
    this.context = context;
    this.builtIn = builtIn;
    this.cleaner = cleaner;
    this.tasks = tasks;
  }

  List<Listener> all() {
    return snapshot;
  }

  boolean isStopping() {
    return stopping;
  }

  /** Retires every listener, and lets no other start. */
  synchronized void stop() {
    stopping = true;
    snapshot.forEach(Listener::retire);
  }

  /** The built-in listeners that this relay runs unless a saved listener has their id. */
  List<Placement> builtIn(Config config) {
    return builtIn.apply(config).stream().map(it -> new Placement(it, it.queueName())).toList();
  }

  /** Adds the listeners that the config calls for, and retires the others. */
  synchronized void applyConfig(boolean leader) {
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
   * Starts a listener, and runs {@code save} once the listener consumes. A listener that consumes
   * already keeps its old spec until the new spec is saved. Call this in the task of the listener's
   * queue.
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
   * queue that was made for that listener has no backlog to store first.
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

  synchronized List<TopologyCleaner.Change> changes(
      BrokerSession session, Predicate<TopologyCleaner.Change> due) {
    List<Placement> inPlace =
        snapshot.stream()
            .filter(listener -> !adding.contains(new Key(listener.placement())))
            .map(listener -> listener.declarer().inPlace(session))
            .filter(Objects::nonNull)
            .toList();
    return cleaner.changes(session, requireNonNull(applied), inPlace).stream().filter(due).toList();
  }

  /** The bindings that the listeners on a queue need, built-in ones too. */
  List<BindingSpec> bindingsOf(String queue) {
    List<BindingSpec> needed = new ArrayList<>(context.config().current().bindingsOf(queue));
    snapshot.stream()
        .filter(it -> it.role() == ListenerRole.BUILT_IN && it.placement().queue().equals(queue))
        .forEach(it -> needed.addAll(it.placement().spec().bindings()));
    return needed;
  }

  /**
   * Whether a removed listener is storing the backlog of the queue of {@code next}, under a command
   * that differs from that of {@code next}.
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
}

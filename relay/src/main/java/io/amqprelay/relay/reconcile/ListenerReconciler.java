package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigException;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.consume.IdAssigner;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import io.amqprelay.relay.write.DatabaseWriters;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes what runs match what the config document says. Booting, reconnecting and applying a change
 * are all {@link #tend}. The thread that holds its monitor owns the listeners; {@link #statuses}
 * and {@link #stop} do not wait for it.
 */
public final class ListenerReconciler {
  private final ListenerContext around;
  private final Function<Config, List<ListenSpec>> builtIn;
  private final TopologyCleaner leftovers;
  private final Renewal renewal = new Renewal();
  private final ErrorState clearingUp = new ErrorState("clearing up after changed listeners");
  private final Map<Key, Listener> running = new LinkedHashMap<>();
  private final Map<Listener, QueueDrain> drains = new HashMap<>();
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
   * @param changed asks for a call of {@link #tend} soon; it must not block
   */
  public ListenerReconciler(
      DatabaseWriters store,
      ConfigDocument config,
      Function<Config, List<ListenSpec>> builtIn,
      Runnable changed) {
    this.builtIn = builtIn;
    around = new ListenerContext(store, config, new IdAssigner(), changed);
    leftovers = new TopologyCleaner(config);
  }

  /** One round. It throws only if the session is lost. */
  public synchronized void tend(BrokerSession session) {
    Config config = around.config().current();
    follow(config, session.isLead());
    renewal.step(snapshot);
    for (Listener listener : snapshot) {
      listener.finishEnded();
      if (listener.role() == ListenerRole.DRAINING) {
        QueueDrain drain =
            drains.computeIfAbsent(listener, it -> new QueueDrain(it, around.config()));
        listener.attempt(session, () -> drain.step(session));
      } else if (listener.role() != ListenerRole.RETIRED) {
        listener.attempt(
            session,
            () -> {
              listener.declare(session);
              listener.consume(session);
            });
      }
    }
    if (session.isLead()) {
      clearUp(session, () -> sweep(session, config));
    }
  }

  /** Writes down what changes too often to be written each time. */
  public synchronized void save(BrokerSession session) {
    snapshot.forEach(listener -> listener.reader().savePlaceIfDue());
    if (session.isLead()) {
      clearUp(session, leftovers::saveIfDue);
    }
  }

  private void clearUp(BrokerSession session, Runnable step) {
    if (stopping || around.config().outage() != null) {
      return;
    }
    try {
      step.run();
      clearingUp.clear();
    } catch (ServerException | ConfigException e) {
      if (session.isLost(e)) {
        throw e;
      }
      clearingUp.report(e);
    }
  }

  private void sweep(BrokerSession session, Config config) {
    List<Placement> inPlace =
        snapshot.stream()
            .filter(
                listener -> listener.role() == ListenerRole.SAVED && listener.isDeclared(session))
            .map(Listener::placement)
            .toList();
    leftovers.sweep(session, config, inPlace, queue -> bindingsOf(queue, config));
  }

  /** The bindings that the listeners on a queue need, built-in ones too. */
  List<BindingSpec> bindingsOf(String queue, Config config) {
    List<BindingSpec> needed = new ArrayList<>(config.bindingsOf(queue));
    snapshot.stream()
        .filter(it -> it.role() == ListenerRole.BUILT_IN && it.placement().queue().equals(queue))
        .forEach(it -> needed.addAll(it.placement().spec().bindings()));
    return needed;
  }

  /** Has a listener for each that the config calls for, and retires the others. */
  public synchronized void follow(Config config, boolean lead) {
    Set<Listener> wanted = new HashSet<>();
    if (!stopping) {
      config
          .listen()
          .forEach(placement -> wanted.add(place(placement, ListenerRole.SAVED, config)));
      for (ListenSpec spec : builtIn.apply(config)) {
        if (config.listener(spec.id()).isEmpty()) {
          wanted.add(place(new Placement(spec, spec.queueName()), ListenerRole.BUILT_IN, config));
        }
      }
      Set<String> inUse = new HashSet<>();
      wanted.forEach(listener -> inUse.add(listener.placement().queue()));
      for (Placement left : config.draining()) {
        if (lead && !inUse.contains(left.queue())) {
          wanted.add(place(left, ListenerRole.DRAINING, config));
        }
      }
    }
    running.values().stream().filter(it -> !wanted.contains(it)).forEach(Listener::retire);
    running.values().removeIf(it -> !wanted.contains(it) && !it.reader().isOpen());
    drains.keySet().removeIf(listener -> listener.role() != ListenerRole.DRAINING);
    snapshot = List.copyOf(running.values());
    if (stopping) {
      snapshot.forEach(Listener::retire);
    }
  }

  private Listener place(Placement placement, ListenerRole role, Config config) {
    String db = requireNonNullElse(placement.spec().command().db(), config.settings().messageDb());
    ListenerTarget route = new ListenerTarget(placement.spec(), around.store().writerFor(db));
    Listener listener =
        running.computeIfAbsent(
            new Key(placement), key -> new Listener(key.queue(), route, role, around));
    listener.assign(route, role);
    return listener;
  }

  /**
   * Starts a listener that is not saved yet, and returns once it consumes. One that does already
   * keeps its old spec for now. Unless the spec is then saved, the next round takes this back.
   */
  synchronized void start(BrokerSession session, Declaration declaration, Deadline deadline) {
    Listener old = running.get(new Key(declaration.placement()));
    if (old != null && old.reader().isConsuming()) {
      return;
    }
    if (old != null && !deadline.await(old.reader()::isSettled)) {
      throw new ServerException("the listener's last messages are not stored yet; try again");
    }
    Listener listener =
        place(declaration.placement(), ListenerRole.SAVED, around.config().current());
    snapshot = List.copyOf(running.values());
    listener.finishEnded();
    listener.declared(session, declaration);
    listener.tryAgain();
    listener.consume(session);
  }

  /** Asks the broker for each queue's length, which {@link #statuses} then gives. */
  public void sampleDepths(BrokerSession session) {
    snapshot.stream().filter(ListenerReconciler::isShown).forEach(it -> it.sampleDepth(session));
  }

  private static boolean isShown(Listener listener) {
    return listener.role() != ListenerRole.RETIRED;
  }

  /** The outage is what keeps the whole relay from consuming, if anything does. */
  public List<ListenerStatus> statuses(@Nullable String outage) {
    return snapshot.stream()
        .filter(ListenerReconciler::isShown)
        .sorted(Comparator.comparing(listener -> listener.role() == ListenerRole.DRAINING))
        .map(listener -> listener.status(outage))
        .toList();
  }

  public Optional<String> problem() {
    return Optional.ofNullable(clearingUp.cause());
  }

  /** Takes no more deliveries, and waits until those that are held are stored. */
  public void finish(Deadline deadline) {
    snapshot.forEach(listener -> listener.reader().seal());
    deadline.await(() -> snapshot.stream().allMatch(listener -> listener.reader().isSettled()));
  }

  /** Like {@link #finish}, and for good. */
  public void stop(Deadline deadline) {
    stopping = true;
    snapshot.forEach(Listener::retire);
    finish(deadline);
  }

  /** Before the session closes. */
  public void ackAllDone() {
    snapshot.forEach(listener -> listener.reader().ackAllDone());
  }

  /** After the last ack, so that the next start reads nothing again. */
  public synchronized void savePlaces() {
    snapshot.forEach(listener -> listener.reader().savePlace());
    if (around.config().outage() == null) {
      leftovers.save();
    }
  }
}

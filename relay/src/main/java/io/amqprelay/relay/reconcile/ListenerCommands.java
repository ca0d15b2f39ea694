package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigException;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.write.DatabaseWriter;
import io.amqprelay.relay.write.DatabaseWriters;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** The commands that change listeners. They hold the listeners' monitor, and are the lead's. */
public final class ListenerCommands {
  /** How long {@code add} waits for a database that is being created, or is just coming back. */
  private static final Duration PATIENCE = Duration.ofSeconds(8);

  private final ListenerReconciler listeners;
  private final ConfigDocument config;
  private final DatabaseWriters store;

  public ListenerCommands(
      ListenerReconciler listeners, ConfigDocument config, DatabaseWriters store) {
    this.listeners = listeners;
    this.config = config;
    this.store = store;
  }

  /**
   * Adds or overwrites a listener, and returns once it consumes and is saved.
   *
   * @throws ConfigException if the spec is wrong
   * @throws ServerException if a server refuses; the old listener then goes on
   */
  public Placement add(BrokerSession session, ListenSpec spec) {
    Config before = config.refresh();
    DatabaseWriter writer =
        store.writerFor(before.settings().database(spec.command().db(), "command.db"));
    if (!writer.awaitReady(Deadline.in(PATIENCE))) {
      throw new ServerException(requireNonNullElse(writer.problem(), "CouchDB does not answer"));
    }
    synchronized (listeners) {
      Declaration declaration = new Declaration(session, place(spec, config.current()));
      try {
        declaration.run();
        listeners.start(session, declaration, Deadline.in(PATIENCE));
        config.edit(edit -> edit.put(declaration.placement()));
      } catch (RuntimeException e) {
        takeBack(session, declaration, e);
        throw e;
      }
      listeners.tend(session);
      return declaration.placement();
    }
  }

  /** Finds the spec's queue, and refuses a spec that would misread one of the relay's own. */
  static Placement place(ListenSpec spec, Config config) {
    Placement old = config.listener(spec.id()).orElse(null);
    boolean keepsName =
        old != null && old.spec().queue().brokerNamed() && spec.queue().brokerNamed();
    Placement next = new Placement(spec, old != null && keepsName ? old.queue() : spec.queueName());
    if (old != null && old.queue().equals(next.queue()) && spec.queue().owned()) {
      // Neither can be left to the broker, which is not asked about a queue that is taken as it is.
      QueueSpec was = old.spec().queue();
      if ((was.stream() && spec.queue().takenAsItIs())
          || (keepsName && !spec.queue().takenAsItIs() && !was.declaresTheSameAs(spec.queue()))) {
        throw new ConfigException(
            "queue",
            "contradicts the listener's queue %s; repeat its settings, or name another queue"
                .formatted(old.queue()));
      }
    }
    if (spec.queue().owned() && spec.queue().takenAsItIs() && isDrainingStream(next, config)) {
      // Read as an ordinary queue, a stream skips all that arrives while no relay reads it.
      throw new ConfigException(
          "queue",
          "%s is a stream that is still being drained; repeat its settings, or wait until it is gone"
              .formatted(next.queue()));
    }
    return next;
  }

  private static boolean isDrainingStream(Placement next, Config config) {
    return config.draining().stream()
        .anyMatch(left -> left.queue().equals(next.queue()) && left.spec().queue().stream());
  }

  private void takeBack(BrokerSession session, Declaration declaration, RuntimeException failure) {
    // A write that got no answer may have been saved, and the listener then needs its queue.
    boolean maybeSaved = failure instanceof CouchException couch && !couch.isDenied();
    if (!session.isLost(failure)) {
      listeners.tend(session);
      if (!maybeSaved) {
        declaration.undo(listeners.bindingsOf(declaration.placement().queue(), config.current()));
      }
    }
  }

  /** Returns whether there was such a listener. Its own queue is unbound by then. */
  public boolean remove(BrokerSession session, String id) {
    AtomicBoolean found = new AtomicBoolean();
    synchronized (listeners) {
      config.edit(edit -> found.set(edit.remove(id)));
      listeners.tend(session);
    }
    return found.get();
  }
}

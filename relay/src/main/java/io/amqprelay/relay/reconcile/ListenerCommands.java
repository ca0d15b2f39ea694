package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.amqp.QueueLifetime;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.write.DatabaseWriters;
import io.amqprelay.relay.write.MessageSink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The commands that change listeners. Only the leader runs them. Thread-safe. */
public final class ListenerCommands {
  /** How long {@code add} waits for its database, and a command for a queue that is busy. */
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  private final ListenerReconciler listeners;
  private final ConfigDocument config;
  private final DatabaseWriters writers;

  public ListenerCommands(
      ListenerReconciler listeners, ConfigDocument config, DatabaseWriters writers) {
    this.listeners = listeners;
    this.config = config;
    this.writers = writers;
  }

  /**
   * Adds or overwrites a listener, and returns once it consumes and is saved.
   *
   * @throws ConfigException if the spec is wrong
   * @throws ServerException if a server refuses; the old listener then goes on
   */
  public AddedListener add(BrokerSession session, ListenSpec spec, String by) {
    Config before = config.refreshFromQuorum();
    MessageSink sink =
        writers.sinkFor(before.settings().database(spec.command().db(), "command.db"));
    if (!sink.awaitReady(Deadline.in(TIMEOUT))) {
      throw new ServerException(requireNonNullElse(sink.problem(), "CouchDB does not answer"));
    }
    if (before.listener(spec.id()).isEmpty()
        && listeners.cleaner().lastDeclared(spec.id()) != null) {
      // An edit has just removed this id, and its queue is not recorded as draining yet.
      listeners.reconcileNow(session, spec.id(), Deadline.in(TIMEOUT));
    }
    writers.checkDescriptors(spec.command());
    Placement wanted = config.current().place(spec);

    Declaration declaration = new Declaration(session, wanted, false, config.current().settings());
    List<String> warnings = new ArrayList<>();
    inTaskOf(wanted, () -> declareAndStart(session, declaration, warnings, by));
    listeners.cleaner().changedByCommand(spec.id());
    listeners.reconcileNow(session, spec.id(), Deadline.in(TIMEOUT));
    return new AddedListener(
        spec.id(), declaration.placement().queue(), List.copyOf(warnings), declaration.created());
  }

  /**
   * Compares a spec with the config and the broker, and changes nothing.
   *
   * @throws ConfigException if the spec is wrong
   * @throws ServerException if it contradicts an exchange or a queue that exists
   */
  public CheckedSpec check(BrokerSession session, ListenSpec spec) {
    Config current = config.refresh();
    current.settings().database(spec.command().db(), "command.db");
    Placement wanted = current.place(spec);
    validate(wanted);
    Declaration declaration = new Declaration(session, wanted, false, current.settings());
    List<TopologyItem> missing = new ArrayList<>();
    inTaskOf(wanted, () -> missing.addAll(declaration.check()));
    ChangeReview review = new ChangeReview(session, current, listeners);
    Placement old = review.replaced(spec.id()).orElse(null);
    return new CheckedSpec(
        review.warnings(declaration),
        List.copyOf(missing),
        old,
        old != null && current.listener(spec.id()).isEmpty(),
        old == null || old.queue().equals(wanted.queue()) ? null : review.fateOf(old, false));
  }

  /** What {@link #remove} would do to a listener's queue; empty if there is no such listener. */
  public Optional<QueueFate> fateOfQueue(BrokerSession session, String id) {
    Config current = config.refresh();
    return current
        .listener(id)
        .map(left -> new ChangeReview(session, current, listeners).fateOf(left, true));
  }

  /**
   * Saves a change. Read the document first, so that an outage fails the command for certain.
   *
   * @param question what is not known if CouchDB does not confirm the write
   */
  private void save(String by, String question, Consumer<ConfigEdit> change) {
    try {
      config.edit(by, change);
    } catch (CouchException e) {
      boolean refused = e.status() >= 400 && e.status() < 500 && e.status() != 408;
      throw refused ? e : new UnknownOutcomeException(question, e);
    }
  }

  private void validate(Placement wanted) {
    if (listeners.running().isLeavingUnderAnotherCommand(wanted)) {
      throw new ServerException(
          "the backlog of the queue %s is still being stored for its last listener; try again once status no longer shows it as draining"
              .formatted(wanted.queue()));
    }
    Config current = config.current();
    Placement declared = listeners.cleaner().lastDeclared(wanted.id());
    current.validate(
        wanted,
        current.listener(wanted.id()).map(old -> requireNonNullElse(declared, old)).orElse(null));
  }

  private void declareAndStart(
      BrokerSession session, Declaration declaration, List<String> warnings, String by) {
    Placement wanted = declaration.placement();
    validate(wanted);
    try {
      declaration.run();
      warnings.addAll(new ChangeReview(session, config.current(), listeners).warnings(declaration));
      Runnable save =
          () ->
              save(
                  by,
                  "the listener " + wanted.id() + " is saved",
                  edit -> edit.put(declaration.placement()));
      Runnable start =
          () -> listeners.running().startAndSave(session, declaration, Deadline.in(TIMEOUT), save);
      if (declaration.placement().equals(wanted)) {
        start.run();
      } else {
        // The broker has named the queue.
        inTaskOf(declaration.placement(), start);
      }
    } catch (RuntimeException e) {
      // A write that got no answer may have been saved, and the listener then needs its queue.
      boolean maybeSaved = e instanceof UnknownOutcomeException;
      if (session.isLeader() && !session.isLost(e) && !maybeSaved) {
        listeners.running().closeRetired(session, declaration);
        declaration.undo(listeners.running().bindingsOf(declaration.placement().queue()));
      }
      throw e;
    }
  }

  private void inTaskOf(Placement placement, Runnable work) {
    if (!listeners.tasks().run(QueueTasks.key(placement), Deadline.in(TIMEOUT), work)) {
      throw new ServerException(
          "an earlier call about the queue of " + placement.id() + " is unanswered; try again");
    }
  }

  /**
   * Pauses or resumes a listener, and returns whether that changed its state. By then a paused one
   * has given back what this relay held.
   *
   * @throws ConfigException if there is no such listener, or a pause would delete its queue
   */
  public boolean setPaused(BrokerSession session, String id, boolean paused, String by) {
    Config before = config.refreshFromQuorum();
    Placement listener =
        before
            .listener(id)
            .orElseThrow(
                () -> new ConfigException("id", "the config document has no listener " + id));
    if (paused) {
      refuseIfPauseDeletesQueue(session, listener);
    }
    boolean changes = before.paused().contains(id) != paused;
    if (changes) {
      save(
          by,
          "the listener " + id + " is " + (paused ? "paused" : "resumed"),
          edit -> edit.setPaused(id, paused));
    }
    Deadline deadline = Deadline.in(TIMEOUT);
    listeners.reconcileNow(session, id, deadline);
    if (paused) {
      listeners.running().awaitClosed(id, deadline);
    }
    return changes;
  }

  /** A quorum queue expires even if it is declared again, so the relay cannot keep one alive. */
  private static void refuseIfPauseDeletesQueue(BrokerSession session, Placement listener) {
    QueueLifetime lifetime = QueueLifetime.of(session.declarations(), listener);
    boolean expires =
        lifetime == QueueLifetime.EXPIRING
            || listener.spec().queue().arguments().table().containsKey("x-expires");
    if (expires || lifetime == QueueLifetime.AUTO_DELETE) {
      throw new ConfigException(
          "id",
          "the queue of %s %s, so a pause would delete it with its messages"
              .formatted(listener.id(), expires ? "has x-expires" : "is auto-delete"));
    }
  }

  /** Returns whether there was such a listener. Its own queue is unbound by then. */
  public boolean remove(BrokerSession session, String id, String by) {
    config.refreshFromQuorum();
    AtomicBoolean found = new AtomicBoolean();
    // On a cluster, a retry may find that the attempt before it has taken effect.
    save(
        by,
        "the listener " + id + " is removed",
        edit -> found.set(edit.remove(id) || (found.get() && config.isReplicated())));
    listeners.cleaner().changedByCommand(id);
    listeners.reconcileNow(session, id, Deadline.in(TIMEOUT));
    return found.get();
  }
}

package io.amqprelay.relay.reconcile;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.Placement;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Has the queue of the built-in listener drained and deleted once no relay runs that listener.
 *
 * <p>Installations on one virtual host can have the same name for that queue. So each relay records
 * the queue that it reads, in the document {@code built-in} of the config database, and the leader
 * touches no other. One task at a time uses this class.
 */
final class BuiltInQueues {
  private static final String ID = "built-in";
  private static final String QUEUES = "queues";
  private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(5);

  /**
   * Whether a relay runs the built-in listener depends on its options too, which the leader does
   * not know. So it waits this long for a relay that is restarting.
   */
  private static final Duration UNREAD = Duration.ofSeconds(30);

  private final ListenerContext context;
  private final ConfigDocument config;
  private final TopologyCleaner cleaner;
  private final QueueTasks tasks;
  private final ErrorState errors = new ErrorState("the built-in listener's queue");
  private final Map<String, Deadline> unreadUntil = new HashMap<>();
  private Deadline nextLook = Deadline.now();
  private List<Placement> lastRunning = List.of();

  BuiltInQueues(ListenerContext context, TopologyCleaner cleaner, QueueTasks tasks) {
    this.context = context;
    this.config = context.config();
    this.cleaner = cleaner;
    this.tasks = tasks;
  }

  @Nullable String problem() {
    return errors.cause();
  }

  /** {@code running} holds the built-in listeners that this relay runs. */
  void step(BrokerSession session, List<Placement> running) {
    if (config.outage() != null || (running.isEmpty() && !session.isLeader())) {
      unreadUntil.clear();
      errors.clear();
    } else if (nextLook.passed() || !running.equals(lastRunning)) {
      nextLook = Deadline.in(BETWEEN_LOOKS);
      lastRunning = running;
      try {
        look(session, running);
        errors.clear();
      } catch (RuntimeException e) {
        unreadUntil.clear();
        if (!session.isLost(e) && config.outage() == null) {
          errors.report(e);
        }
      }
    }
  }

  private void look(BrokerSession session, List<Placement> running) {
    JsonNode recorded = requireNonNullElse(config.db().read(ID), Json.object()).path(QUEUES);
    for (Placement listener : running) {
      unreadUntil.remove(listener.queue());
      if (!recorded.has(listener.queue())) {
        edit(queues -> queues.set(listener.queue(), listener.toJson()));
      }
    }
    for (JsonNode item : session.isLeader() ? recorded : Json.object()) {
      Placement old = Placement.read(item, ID);
      if (running.stream().noneMatch(it -> it.queue().equals(old.queue()))) {
        tasks.run(old.queue(), Deadline.in(BETWEEN_LOOKS), () -> release(session, old));
      }
    }
    if (session.isLeader() && !recorded.isMissingNode()) {
      config.db().resolveIfConflicted(ID, BuiltInQueues::union);
    }
  }

  private void release(BrokerSession session, Placement old) {
    Config now = config.current();
    String queue = old.queue();
    Placement replacement = now.listener(old.id()).orElse(null);
    if (replacement != null && !replacement.equals(cleaner.lastDeclared(old.id()))) {
      // The replacement is not bound yet.
      return;
    }
    Optional<AMQP.Queue.DeclareOk> state = session.declarations().queues().find(queue);
    if (state.isEmpty()) {
      forget(queue);
    } else if (!now.listenersOn(queue).isEmpty()) {
      handOver(session, old, now);
    } else if (state.get().getConsumerCount() > 0
        || DrainRecords.drainOf(now, queue).isPresent()
        || !context.writers().sinkFor(now.settings().messageDb()).ready()) {
      // No relay starts a consumer while the database takes no writes.
      unreadUntil.remove(queue);
    } else if (replacement != null
        || !now.events().listener().queueName().equals(queue)
        || unreadUntil.computeIfAbsent(queue, key -> Deadline.in(UNREAD)).passed()) {
      if (config.isCertain(now::equals) && session.isLeader()) {
        config.edit(edit -> edit.drain(new Placement(old.spec().onOwnQueue(), queue)));
        forget(queue);
      }
    }
  }

  /** A listener with no binding of its own has chosen the queue for what is bound to it. */
  private void handOver(BrokerSession session, Placement old, Config now) {
    List<Placement> readers = now.listenersOn(old.queue());
    List<BindingSpec> needed = now.bindingsOf(old.queue());
    if (readers.stream().allMatch(it -> it.id().equals(old.id()))
        && !needed.isEmpty()
        // By then, every relay has read the config and stopped binding the queue anew.
        && unreadUntil.computeIfAbsent(old.queue(), key -> Deadline.in(BETWEEN_LOOKS)).passed()
        && config.isCertain(now::equals)
        && session.isLeader()) {
      Declaration.unbind(
          session, old, old.spec().bindings().stream().filter(it -> !needed.contains(it)).toList());
      forget(old.queue());
    }
  }

  private void forget(String queue) {
    unreadUntil.remove(queue);
    edit(queues -> queues.remove(queue));
  }

  private void edit(Consumer<ObjectNode> change) {
    config
        .db()
        .update(
            ID,
            document -> {
              change.accept(document.withObjectProperty(QUEUES));
              return document;
            });
  }

  private static ObjectNode union(ObjectNode winner, ObjectNode loser) {
    winner.withObjectProperty(QUEUES).setAll(loser.withObjectProperty(QUEUES));
    return winner;
  }
}

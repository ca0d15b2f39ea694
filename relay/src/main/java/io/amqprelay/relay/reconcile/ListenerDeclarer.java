package io.amqprelay.relay.reconcile;

import io.amqprelay.config.Placement;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.reconcile.Listener.Goal;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Declares a listener's queue, exchanges and bindings, and remembers what the broker has. Runs in
 * the task of the listener's queue; any thread may use the volatile state.
 */
final class ListenerDeclarer {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  private final Listener listener;
  private final ListenerContext context;
  private final TopologyCleaner cleaner;
  private final Map<String, String> exchangeTypes = new ConcurrentHashMap<>();

  /**
   * The goal that the queue is known to fit. Comparing again would fill the broker's log with
   * refusals.
   */
  private @Nullable Goal compared;

  private volatile @Nullable Goal declared;
  private volatile List<String> warnings = List.of();

  ListenerDeclarer(Listener listener, ListenerContext context, TopologyCleaner cleaner) {
    this.listener = listener;
    this.context = context;
    this.cleaner = cleaner;
  }

  void declare(Goal goal) {
    boolean builtIn = goal.role() == ListenerRole.BUILT_IN;
    if (goal.equals(declared) || !(builtIn || goal.session().isLeader())) {
      return;
    }
    Placement wanted = goal.placement();
    if (!builtIn) {
      context.config().current().validate(wanted, cleaner.lastDeclared(wanted.id()));
    }
    Declaration declaration =
        new Declaration(goal.session(), wanted, builtIn, context.config().current().settings());
    boolean again = goal.equals(compared);
    try {
      if (again) {
        declaration.restore();
      } else {
        declaration.run();
      }
      if (!declaration.placement().equals(wanted)) {
        // The broker chose a new name. The next round starts another listener on that queue.
        context.config().edit(edit -> edit.rememberName(declaration.placement()));
        listener.retire();
        return;
      }
    } catch (RuntimeException e) {
      // The name of a new queue is not saved, so nobody would ever read that queue.
      if (declaration.madeQueue() && wanted.spec().queue().brokerNamed()) {
        declaration.undo(List.of());
      }
      throw e;
    }
    if (again && !declaration.madeQueue()) {
      declared = goal;
    } else {
      onDeclared(goal, declaration);
    }
  }

  void onDeclared(Goal goal, Declaration declaration) {
    declared = goal;
    compared = goal;
    listener.consumer().useIn(goal.session());
    exchangeTypes.putAll(declaration.exchangeTypes());
    if (declaration.madeQueue()) {
      listener.consumer().queueIsNew();
    }
    if (!warnings.equals(declaration.warnings())) {
      warnings = declaration.warnings();
      warnings.forEach(warning -> log.warn("listener {}: {}", listener.spec().id(), warning));
    }
  }

  void declareAgain() {
    declared = null;
  }

  /** Has the next declaration also compare the queue with the spec. */
  void compareAgain() {
    declared = null;
    compared = null;
  }

  /** The saved spec that the broker has now; null if the broker may have another. */
  @Nullable Placement inPlace(BrokerSession session) {
    Goal goal = listener.goal(session);
    return goal.role() == ListenerRole.SAVED && goal.equals(declared) ? goal.placement() : null;
  }

  List<String> warnings() {
    return warnings;
  }

  Map<String, String> exchangeTypes() {
    return exchangeTypes;
  }
}

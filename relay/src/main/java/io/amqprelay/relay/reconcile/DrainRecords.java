package io.amqprelay.relay.reconcile;

import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.TopologyCleaner;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps the config document's {@code draining} true after edits that no command has made. */
final class DrainRecords {
  private final ConfigDocument config;
  private final TopologyCleaner cleaner;

  /** The listeners and drains that were last recorded. The reconciling thread owns it. */
  private @Nullable List<List<Placement>> recorded;

  DrainRecords(ConfigDocument config, TopologyCleaner cleaner) {
    this.config = config;
    this.cleaner = cleaner;
  }

  static Optional<Placement> drainOf(Config config, String queue) {
    return config.draining().stream().filter(it -> it.queue().equals(queue)).findFirst();
  }

  /** See {@link ConfigEdit#recordDrains}. Only the leader calls it. */
  void record() {
    Config now = config.current();
    List<List<Placement>> state = List.of(now.listen(), now.draining());
    if (!now.draining().isEmpty() && mayEdit() && !state.equals(recorded)) {
      config.edit(ConfigEdit::recordDrains);
      recorded = state;
    }
  }

  /** Ends the drain of a queue that a listener has taken back. Call it in that queue's task. */
  void endIfTakenBack(BrokerSession session, Listener listener) {
    Placement placement = listener.placement();
    String queue = placement.queue();
    if (drainOf(config.current(), queue).isEmpty() || !mayEdit()) {
      return;
    }
    if (listener.role() == ListenerRole.BUILT_IN) {
      // A leader that does not run the built-in listener unbinds the queue.
      listener.declarer().declareAgain();
      // The built-in listener redacts as the drain would, for as long as the record is there.
      if (listener.inspect(session).getMessageCount() == 0 && listener.reader().isConsuming()) {
        config.edit(edit -> edit.finishDrain(queue));
      }
    } else if (session.isLeader() && placement.equals(cleaner.lastDeclared(placement.id()))) {
      // From here on, only the record of what is declared leads to this queue.
      cleaner.save();
      config.edit(edit -> edit.finishDrainIfListenedTo(queue));
    }
  }

  private boolean mayEdit() {
    return config.mistake() == null && config.outage() == null;
  }
}

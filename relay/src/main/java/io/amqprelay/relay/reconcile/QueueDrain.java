package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueKind;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.QueueProbe;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.consume.QueueReader;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Unbinds, empties and deletes a queue that the relay owns. Only the leader does. Not thread-safe.
 */
final class QueueDrain {
  private static final Logger log = LoggerFactory.getLogger(QueueDrain.class);

  /** Lets messages that were routed before the unbinding arrive, and other relays stop. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  private final Listener listener;
  private final ConfigDocument config;
  private boolean unbound;
  private @Nullable Deadline deletable;

  QueueDrain(Listener listener, ConfigDocument config) {
    this.listener = listener;
    this.config = config;
  }

  void step(BrokerSession session) {
    Placement placement = listener.placement();
    AmqpConnection connection = session.connectionFor(placement.spec().queue());
    Optional<AMQP.Queue.DeclareOk> state = connection.queues().find(placement.queue());
    if (state.isPresent() && !unbound) {
      if (!isCertain(placement) || !session.isLeader()) {
        return;
      }
      Declaration.unbind(session, placement, placement.spec().bindings());
      unbound = true;
    }
    if (state.isEmpty()) {
      forget(placement);
    } else if (!isEmpty(session, state.get())) {
      deletable = null;
      listener.consumer().consume(session);
    } else if (!listener.reader().isOpen() && !listener.standIn().closeIfQueueIsEmpty()) {
      listener.consumer().consume(session);
    } else if (listener.reader().isOpen() || state.get().getConsumerCount() > 0) {
      // The message count leaves out unacked messages. They are requeued once no consumer is left.
      deletable = null;
      listener.reader().stopConsuming();
    } else if (deletable == null) {
      deletable = Deadline.in(GRACE);
    } else if (deletable.passed()
        && isCertain(placement)
        && isStillUnused(session, connection)
        && session.isLeader()) {
      connection.call(channel -> channel.queueDelete(placement.queue()));
      log.info("listener {}: drained and deleted the queue {}", placement.id(), placement.queue());
      forget(placement);
    }
  }

  private boolean isCertain(Placement placement) {
    String queue = placement.queue();
    return config.isCertain(
        now ->
            now.listenersOn(queue).isEmpty()
                && now.draining().stream().anyMatch(it -> it.queue().equals(queue)));
  }

  /** A message or a consumer may have come while the config was read. */
  private boolean isStillUnused(BrokerSession session, AmqpConnection connection) {
    String queue = listener.placement().queue();
    return connection
            .queues()
            .find(queue)
            .filter(state -> state.getConsumerCount() == 0 && isEmpty(session, state))
            .isPresent()
        && (QueueProbe.kind(connection, queue) != QueueKind.QUORUM
            || QueueProbe.isUnusedQuorumQueue(connection, queue));
  }

  private boolean isEmpty(BrokerSession session, AMQP.Queue.DeclareOk state) {
    QueueReader reader = listener.reader();
    if (!reader.isSettled()) {
      return false;
    }
    if (!reader.detectStream(session)) {
      return state.getMessageCount() == 0;
    }
    reader.saveOffset();
    return reader.streamIsRead(session);
  }

  private void forget(Placement placement) {
    config.edit(edit -> edit.finishDrain(placement.queue()));
    listener.retire();
  }
}

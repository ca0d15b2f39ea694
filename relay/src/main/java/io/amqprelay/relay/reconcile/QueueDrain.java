package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.concurrent.Deadline;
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
 * Unbinds, empties and deletes a queue that the relay owns. Only the lead does. Not thread-safe.
 */
final class QueueDrain {
  private static final Logger log = LoggerFactory.getLogger(QueueDrain.class);

  /** For what was routed just before the unbinding, and for other relays to let go. */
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
    Placement left = listener.placement();
    AmqpConnection link = session.linkFor(left.spec().queue());
    Optional<AMQP.Queue.DeclareOk> state =
        link.unlessMissing(channel -> channel.queueDeclarePassive(left.queue()));
    if (state.isPresent() && !unbound) {
      Declaration.unbind(session, left, left.spec().bindings());
      unbound = true;
    }
    if (state.isEmpty()) {
      forget(left);
    } else if (!isEmpty(session, state.get())) {
      deletable = null;
      listener.consume(session);
    } else if (listener.reader().isOpen() || state.get().getConsumerCount() > 0) {
      // The broker counts unacked messages nowhere. They show once no consumer is left.
      deletable = null;
      listener.reader().seal();
    } else if (deletable == null) {
      deletable = Deadline.in(GRACE);
    } else if (deletable.passed()) {
      link.call(channel -> channel.queueDelete(left.queue()));
      log.info("listener {}: drained and deleted the queue {}", left.id(), left.queue());
      forget(left);
    }
  }

  private boolean isEmpty(BrokerSession session, AMQP.Queue.DeclareOk state) {
    QueueReader reader = listener.reader();
    if (!reader.isSettled()) {
      return false;
    }
    if (!reader.isStream()) {
      return state.getMessageCount() == 0;
    }
    reader.savePlace();
    return reader.streamIsRead(session);
  }

  private void forget(Placement left) {
    config.edit(edit -> edit.forgetDrain(left.queue()));
    listener.retire();
  }
}

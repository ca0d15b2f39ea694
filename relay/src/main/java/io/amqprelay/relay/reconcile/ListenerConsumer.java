package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.QueueLifetime;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.OversizedMessage;
import io.amqprelay.relay.consume.QueueReader;
import io.amqprelay.relay.consume.StopReason;
import io.amqprelay.relay.session.BrokerSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens and closes a listener's consumer, and knows whether the queue would outlive that consumer.
 * Runs in the task of the listener's queue; any thread may call {@link #isStandby}.
 */
final class ListenerConsumer {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  private final Listener listener;
  private final String queue;
  private final QueueReader reader;
  private final StandInConsumer standIn;
  private final ListenerContext context;
  private final ErrorState errors;
  private @Nullable OversizedMessage oversize;
  private @Nullable QueueLifetime lifetime;

  /** The session in which the listener last declared its queue or opened a consumer. */
  private @Nullable BrokerSession usedIn;

  private volatile boolean standby;

  ListenerConsumer(Listener listener, ListenerContext context, ErrorState errors) {
    this.listener = listener;
    this.context = context;
    this.errors = errors;
    queue = listener.placement().queue();
    reader = listener.reader();
    standIn = listener.standIn();
  }

  /** Starts a consumer, if the listener has none and may have one. */
  void consume(BrokerSession session) {
    if (listener.isPaused()) {
      errors.clear();
      return;
    }
    if (listener.role() == ListenerRole.RETIRED || isBlocked(session)) {
      return;
    }
    standby = !session.isLeader() && (queue.isEmpty() || reader.needsLeader(session));
    if (standby) {
      reader.stopConsuming();
    } else if (!reader.isOpen() && listener.sink().readyFor(listener.spec().id())) {
      useIn(session);
      reader.open(session, () -> listener.role() != ListenerRole.RETIRED);
    }
    if (reader.isConsuming()) {
      standIn.close();
    }
    errors.clear();
    if (reader.isSteady()) {
      listener.resetBackoff();
    }
  }

  private boolean isBlocked(BrokerSession session) {
    if (oversize == null) {
      return false;
    }
    RelaySettings settings = context.config().current().settings();
    AMQP.Queue.DeclareOk state = reader.isStream() ? null : listener.inspect(session);
    if (state == null
        ? oversize.isAllowed(settings)
        : oversize.mayHavePassed(settings, state.getMessageCount(), state.getConsumerCount())) {
      oversize = null;
      return false;
    }
    errors.report(oversize.explain(settings));
    return true;
  }

  /** Closes a consumer that has ended, once none of its writes is pending. */
  void finishEnded(BrokerSession session) {
    if (!reader.isOpen() || reader.isConsuming()) {
      return;
    }
    if (listener.role() != ListenerRole.RETIRED
        && keepsQueueAlive(session)
        && lifetime == QueueLifetime.AUTO_DELETE) {
      openStandIn(session);
    }
    StopReason ending = reader.finishEnded();
    if (ending instanceof StopReason.Oversized large) {
      oversize = new OversizedMessage(large.bytes());
    } else if (ending instanceof StopReason.Broken broken) {
      log.warn("listener {}: starting again, since {}", listener.spec().id(), broken.cause());
      listener.retryLater();
      lifetime = null;
    }
  }

  private void openStandIn(BrokerSession session) {
    try {
      standIn.open(session.main());
    } catch (BrokerException e) {
      if (!e.isMissing()) {
        throw e;
      }
    }
  }

  /** Whether the broker would delete a backlog once the listener has closed its consumer. */
  boolean keepsQueueAlive(BrokerSession session) {
    if (!session.equals(usedIn)) {
      return false;
    } else if (!listener.isOpen()) {
      // An exclusive queue needs no consumer, and goes with the session.
      return listener.isExclusive() && session.main().queues().find(queue).isPresent();
    }
    try {
      return lifetime(session).endsWithRelay();
    } catch (ServerException e) {
      // A queue that still delivers may only be busy, and is asked again.
      if (reader.isConsuming()) {
        throw e;
      }
      return false;
    }
  }

  QueueLifetime lifetime(BrokerSession session) {
    if (lifetime == null) {
      lifetime = QueueLifetime.of(session.declarations(), listener.placement());
    }
    return lifetime;
  }

  void useIn(BrokerSession session) {
    if (!session.equals(usedIn)) {
      // The queue's owner may have made the queue anew meanwhile.
      lifetime = null;
      usedIn = session;
    }
  }

  void queueIsNew() {
    reader.queueIsNew();
    lifetime = null;
  }

  /** Lets the next {@link #consume} try a message that was too large. */
  void forgetOversized() {
    oversize = null;
  }

  /** Whether only the leader may read the queue, and this relay is not the leader. */
  boolean isStandby() {
    return standby;
  }
}

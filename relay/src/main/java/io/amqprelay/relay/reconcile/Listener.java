package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.Settings;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.consume.OutcomeCounts;
import io.amqprelay.relay.consume.OversizedMessage;
import io.amqprelay.relay.consume.QueueReader;
import io.amqprelay.relay.consume.StopReason;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener on one queue, through any number of sessions. The thread that tends the listeners
 * owns it; {@link #status}, {@link #sampleDepth} and {@link #retire} are for any thread.
 */
final class Listener {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  private final String queue;
  private final ListenerContext around;
  private final OutcomeCounts tally = new OutcomeCounts();
  private final ErrorState trouble;
  private final QueueReader reader;
  private final Backoff backoff = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));
  private Deadline nextAttempt = Deadline.now();
  private @Nullable BrokerSession declaredIn;
  private @Nullable OversizedMessage oversize;
  private volatile ListenerTarget route;
  private volatile ListenerRole role;
  private volatile boolean standby;
  private volatile int depth;

  Listener(String queue, ListenerTarget route, ListenerRole role, ListenerContext around) {
    this.queue = queue;
    this.route = route;
    this.role = role;
    this.around = around;
    trouble = new ErrorState("listener " + route.spec().id());
    reader = new QueueReader(placement(route), this::route, tally, around);
  }

  private Placement placement(ListenerTarget of) {
    return new Placement(of.spec(), queue);
  }

  Placement placement() {
    return placement(route);
  }

  private ListenerTarget route() {
    return route;
  }

  boolean isExclusive() {
    return route.spec().queue().flags().is(Flags.Flag.EXCLUSIVE);
  }

  ListenerRole role() {
    return role;
  }

  QueueReader reader() {
    return reader;
  }

  /** The consumer stays, so no message is repeated or overtaken. */
  void assign(ListenerTarget next, ListenerRole nextRole) {
    if (!next.spec().equals(route.spec()) || nextRole != role) {
      declaredIn = null;
      tryAgain();
    }
    route = next;
    role = nextRole;
  }

  void tryAgain() {
    nextAttempt = Deadline.now();
    oversize = null;
  }

  void retire() {
    role = ListenerRole.RETIRED;
    reader.seal();
  }

  void declared(BrokerSession session, Declaration declaration) {
    declaredIn = session;
    if (declaration.madeQueue()) {
      reader.queueIsNew();
    }
  }

  void declareAgain() {
    declaredIn = null;
  }

  boolean isDeclared(BrokerSession session) {
    return session.equals(declaredIn);
  }

  /**
   * Does a step of the listener's work. Its failure is reported, and holds up no other listener.
   */
  void attempt(BrokerSession session, Runnable step) {
    if (nextAttempt.passed()) {
      try {
        step.run();
      } catch (RuntimeException e) {
        if (session.isLost(e)) {
          throw e;
        }
        trouble.report(e);
        declaredIn = null;
        nextAttempt = Deadline.in(backoff.next());
      }
    }
  }

  /** Closes a consumer that has ended, once nothing of it is in the store any more. */
  void finishEnded() {
    StopReason ending = reader.finishEnded();
    if (ending instanceof StopReason.Oversized large) {
      oversize = new OversizedMessage(large.bytes());
    } else if (ending instanceof StopReason.Broken broken) {
      log.warn("listener {}: starting again, since {}", route.spec().id(), broken.cause());
      declaredIn = null;
      nextAttempt = Deadline.in(backoff.next());
    }
  }

  void declare(BrokerSession session) {
    if (!isDeclared(session) && (session.isLead() || role == ListenerRole.BUILT_IN)) {
      Declaration declaration = new Declaration(session, placement());
      boolean renamed;
      try {
        declaration.run();
        renamed = !declaration.placement().queue().equals(queue);
        if (renamed) {
          // The listener on the new name is another one, which the next round starts.
          around.config().edit(edit -> edit.rememberName(declaration.placement()));
        }
      } catch (RuntimeException e) {
        // Nobody knows the name of a new queue. One that was there keeps its bindings.
        if (declaration.madeQueue() && route.spec().queue().brokerNamed()) {
          declaration.undo(List.of());
        }
        throw e;
      }
      if (renamed) {
        retire();
      }
      declared(session, declaration);
    }
  }

  /** Starts a consumer, if it has none and may have one. */
  void consume(BrokerSession session) {
    if (role == ListenerRole.RETIRED || isBlocked(session)) {
      return;
    }
    standby = !session.isLead() && (queue.isEmpty() || reader.needsTheLead(session));
    if (standby) {
      reader.seal();
    } else if (!reader.isOpen() && route.writer().ready()) {
      reader.open(session, () -> role != ListenerRole.RETIRED);
    }
    trouble.clear();
    if (reader.isSteady()) {
      backoff.reset();
    }
  }

  private boolean isBlocked(BrokerSession session) {
    if (oversize == null) {
      return false;
    }
    Settings settings = around.config().current().settings();
    AMQP.Queue.DeclareOk state = reader.isStream() ? null : inspect(session);
    if (state == null
        ? oversize.isAllowed(settings)
        : oversize.mayHavePassed(settings, state.getMessageCount(), state.getConsumerCount())) {
      oversize = null;
      return false;
    }
    trouble.report(oversize.explain(settings));
    return true;
  }

  private AMQP.Queue.DeclareOk inspect(BrokerSession session) {
    return session
        .linkFor(route.spec().queue())
        .call(channel -> channel.queueDeclarePassive(queue));
  }

  /** A stream keeps what was read, and an exclusive queue answers only behind the deliveries. */
  void sampleDepth(BrokerSession session) {
    boolean countable = !reader.isStream() && !isExclusive();
    try {
      depth = countable && !queue.isEmpty() ? inspect(session).getMessageCount() : 0;
    } catch (BrokerException e) {
      if (session.isLost(e)) {
        throw e;
      }
      depth = 0;
    }
  }

  /** The outage is what keeps the whole relay from consuming, if anything does. */
  ListenerStatus status(@Nullable String outage) {
    String failure = trouble.cause();
    String obstacle = route.writer().problem() != null ? route.writer().problem() : outage;
    ListenerStatus.State state;
    if (failure != null) {
      state = ListenerStatus.State.FAILED;
    } else if (role == ListenerRole.DRAINING) {
      state = ListenerStatus.State.DRAINING;
    } else if (standby) {
      state = ListenerStatus.State.STANDBY;
    } else {
      boolean flows = obstacle == null && reader.isConsuming();
      state = flows ? ListenerStatus.State.RUNNING : ListenerStatus.State.WAITING;
    }
    return new ListenerStatus(
        route.spec().id(),
        queue,
        state,
        tally.of(DeliveryOutcome.STORED),
        tally.of(DeliveryOutcome.REPEATED),
        tally.of(DeliveryOutcome.REJECTED),
        tally.of(DeliveryOutcome.FILTERED),
        (long) depth + reader.held(),
        failure != null ? failure : obstacle);
  }
}

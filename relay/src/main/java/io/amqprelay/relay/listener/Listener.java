package io.amqprelay.relay.listener;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.Settings;
import io.amqprelay.relay.broker.BrokerException;
import io.amqprelay.relay.remote.Backoff;
import io.amqprelay.relay.remote.Deadline;
import io.amqprelay.relay.remote.Trouble;
import io.amqprelay.relay.session.Declaration;
import io.amqprelay.relay.session.Session;
import io.amqprelay.relay.store.Outcome;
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
  private final Surroundings around;
  private final Tally tally = new Tally();
  private final Trouble trouble;
  private final Reader reader;
  private final Backoff backoff = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));
  private Deadline nextAttempt = Deadline.now();
  private @Nullable Session declaredIn;
  private @Nullable Oversize oversize;
  private volatile Route route;
  private volatile Role role;
  private volatile boolean standby;
  private volatile int depth;

  Listener(String queue, Route route, Role role, Surroundings around) {
    this.queue = queue;
    this.route = route;
    this.role = role;
    this.around = around;
    trouble = new Trouble("listener " + route.spec().id());
    reader = new Reader(placement(route), this::route, tally, around);
  }

  private Placement placement(Route of) {
    return new Placement(of.spec(), queue);
  }

  Placement placement() {
    return placement(route);
  }

  private Route route() {
    return route;
  }

  boolean isExclusive() {
    return route.spec().queue().flags().is(Flags.Flag.EXCLUSIVE);
  }

  Role role() {
    return role;
  }

  Reader reader() {
    return reader;
  }

  /** The consumer stays, so no message is repeated or overtaken. */
  void assign(Route next, Role nextRole) {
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
    role = Role.RETIRED;
    reader.seal();
  }

  void declared(Session session, Declaration declaration) {
    declaredIn = session;
    if (declaration.madeQueue()) {
      reader.queueIsNew();
    }
  }

  void declareAgain() {
    declaredIn = null;
  }

  boolean isDeclared(Session session) {
    return session.equals(declaredIn);
  }

  /**
   * Does a step of the listener's work. Its failure is reported, and holds up no other listener.
   */
  void attempt(Session session, Runnable step) {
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
    Ending ending = reader.finishEnded();
    if (ending instanceof Ending.Oversized large) {
      oversize = new Oversize(large.bytes());
    } else if (ending instanceof Ending.Broken broken) {
      log.warn("listener {}: starting again, since {}", route.spec().id(), broken.cause());
      declaredIn = null;
      nextAttempt = Deadline.in(backoff.next());
    }
  }

  void declare(Session session) {
    if (!isDeclared(session) && (session.isLead() || role == Role.BUILT_IN)) {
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
  void consume(Session session) {
    if (role == Role.RETIRED || isBlocked(session)) {
      return;
    }
    standby = !session.isLead() && (queue.isEmpty() || reader.needsTheLead(session));
    if (standby) {
      reader.seal();
    } else if (!reader.isOpen() && route.lane().ready()) {
      reader.open(session, () -> role != Role.RETIRED);
    }
    trouble.clear();
    if (reader.isSteady()) {
      backoff.reset();
    }
  }

  private boolean isBlocked(Session session) {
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

  private AMQP.Queue.DeclareOk inspect(Session session) {
    return session
        .linkFor(route.spec().queue())
        .call(channel -> channel.queueDeclarePassive(queue));
  }

  /** A stream keeps what was read, and an exclusive queue answers only behind the deliveries. */
  void sampleDepth(Session session) {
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
    String obstacle = route.lane().problem() != null ? route.lane().problem() : outage;
    ListenerStatus.State state;
    if (failure != null) {
      state = ListenerStatus.State.FAILED;
    } else if (role == Role.DRAINING) {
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
        tally.of(Outcome.STORED),
        tally.of(Outcome.REPEATED),
        tally.of(Outcome.REJECTED),
        tally.of(Outcome.FILTERED),
        (long) depth + reader.held(),
        failure != null ? failure : obstacle);
  }
}

package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.config.BacklogRedaction;
import io.amqprelay.config.Flags;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.consume.OutcomeCounts;
import io.amqprelay.relay.consume.QueueReader;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import io.amqprelay.relay.write.DeliveryOutcome;
import io.amqprelay.relay.write.MessageSink;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener on one queue, through any number of sessions: its spec, its role, and the steps that
 * it takes by way of a {@link ListenerDeclarer} and a {@link ListenerConsumer}. Only the task that
 * {@link QueueTasks} runs for the queue calls the methods that reach a server. Any thread may use
 * the volatile state.
 */
final class Listener {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  /** After this long, {@code status} says that a step is still waiting. */
  private static final Duration SLOW_STEP = Duration.ofSeconds(8);

  private final String queue;
  private final ListenerContext context;

  private final OutcomeCounts counts = new OutcomeCounts();
  private final ErrorState errors;
  private final QueueReader reader;
  private final StandInConsumer standIn;
  private final ListenerDeclarer declarer;
  private final ListenerConsumer consumer;
  private final ListenerReporter reporter;
  private final DrainRecords drainRecords;
  private final AtomicBoolean dropWidened = new AtomicBoolean();
  private final Backoff backoff = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));
  private Deadline nextAttempt = Deadline.now();
  private @Nullable QueueDrain drain;

  private volatile @Nullable Goal attempted;
  private volatile @Nullable Deadline stepDue;
  private volatile ListenerTarget target;
  private volatile ListenerRole role;
  private volatile @Nullable FinalRead finalRead;

  /** What one step works towards. The config may change while the step runs. */
  record Goal(BrokerSession session, Placement placement, ListenerRole role) {}

  Listener(String queue, ListenerTarget target, ListenerContext context, TopologyCleaner cleaner) {
    this.queue = queue;
    this.target = target;
    this.context = context;

    standIn = new StandInConsumer(queue);
    drainRecords = new DrainRecords(context.config(), cleaner);
    role = ListenerRole.RETIRED;
    errors = new ErrorState("listener " + target.spec().id());
    reader =
        new QueueReader(new Placement(target.spec(), queue), () -> this.target, counts, context);
    declarer = new ListenerDeclarer(this, context, cleaner);
    consumer = new ListenerConsumer(this, context, errors);
    reporter = new ListenerReporter(this, counts, errors);
  }

  ListenSpec spec() {
    return target.spec();
  }

  MessageSink sink() {
    return target.sink();
  }

  Placement placement() {
    return new Placement(target.spec(), queue);
  }

  Goal goal(BrokerSession session) {
    return new Goal(session, placement(), role);
  }

  boolean isExclusive() {
    return target.spec().queue().flags().is(Flags.Flag.EXCLUSIVE);
  }

  ListenerRole role() {
    return role;
  }

  QueueReader reader() {
    return reader;
  }

  StandInConsumer standIn() {
    return standIn;
  }

  ListenerDeclarer declarer() {
    return declarer;
  }

  ListenerConsumer consumer() {
    return consumer;
  }

  ListenerReporter reporter() {
    return reporter;
  }

  /** Whether the listener has a channel to close. */
  boolean isOpen() {
    return reader.isOpen() || standIn.isOpen();
  }

  /** Whether {@code status} lists the listener. */
  boolean isShown() {
    return role == ListenerRole.LEAVING ? finalRead != null : role != ListenerRole.RETIRED;
  }

  /** How many messages the listener has taken from the queue for good. */
  long handled() {
    return Stream.of(DeliveryOutcome.values()).mapToLong(counts::of).sum();
  }

  /**
   * The consumer stays, so no message is repeated or overtaken. But the messages that the consumer
   * holds are redacted already, so a new {@code drop} path sends them back to the queue.
   */
  void assign(ListenerTarget next, ListenerRole nextRole) {
    ListenSpec old = target.spec();
    target = next;
    role = nextRole;
    reporter.specIs(next.spec());
    if (!BacklogRedaction.pathsOnlyIn(next.spec(), old).isEmpty() && !reader.isSettled()) {
      dropWidened.set(true);
    }
  }

  /**
   * Starts to leave the queue. Messages that are still stored get the successors' redactions too.
   */
  void leave(List<Placement> saved) {
    ListenSpec redacted = BacklogRedaction.bySuccessors(placement(), saved).spec();
    boolean mayRead = role != ListenerRole.RETIRED && (isOpen() || isExclusive());
    assign(
        new ListenerTarget(redacted, target.sink()),
        mayRead ? ListenerRole.LEAVING : ListenerRole.RETIRED);
    if (!mayRead) {
      retire();
    }
  }

  /** A pause also halts the draining of a queue that the listener has left behind. */
  boolean isPaused() {
    return context.config().current().paused().contains(target.spec().id());
  }

  /**
   * Whether the held messages must go back to the queue unstored. They need not after a removal if
   * the queue is the relay's own, since that queue is drained anyway.
   */
  private boolean mustGiveBack(Goal goal) {
    return (dropWidened.getAndSet(false)
            && (goal.role() != ListenerRole.RETIRED
                || !consumer.lifetime(goal.session()).endsWithRelay()))
        || isPaused()
        || (goal.role() == ListenerRole.RETIRED
            && !target.spec().queue().owned()
            && context.config().current().listener(target.spec().id()).isEmpty()
            && !reader.isSettled()
            && !consumer.lifetime(goal.session()).endsWithRelay());
  }

  void retire() {
    role = ListenerRole.RETIRED;
    reader.stopConsuming();
  }

  /** Whether the listener has had a step since its spec or the session last changed. */
  boolean hasAttempted(BrokerSession session) {
    return goal(session).equals(attempted);
  }

  /** Whether the step that is under way has waited long for a server. */
  boolean isStuck() {
    Deadline due = stepDue;
    return due != null && due.passed();
  }

  /** Moves towards the spec, or drains the queue. A failure is reported, and retried later. */
  void step(BrokerSession session) {
    Goal goal = goal(session);
    Goal last = attempted;
    if (last == null || !last.placement().equals(goal.placement()) || last.role() != goal.role()) {
      reset();
    }
    stepDue = Deadline.in(SLOW_STEP);
    boolean connectionLost = false;
    try {
      if (goal.role() == ListenerRole.LEAVING && !consumer.keepsQueueAlive(session)) {
        retire();
        goal = goal(session);
      }
      if (mustGiveBack(goal)) {
        reader.giveBackHeld();
      }
      consumer.finishEnded(session);
      reader.saveOffsetIfDue();
      if (goal.role() == ListenerRole.RETIRED) {
        standIn.close();
      } else if (!nextAttempt.passed()) {
        return;
      } else if (goal.role() == ListenerRole.LEAVING) {
        declarer.declareAgain();
        FinalRead read = finalRead != null ? finalRead : new FinalRead(this);
        finalRead = read;
        read.step(session);
      } else if (goal.role() == ListenerRole.DRAINING) {
        declarer.declareAgain();
        drain = drain != null ? drain : new QueueDrain(this, context.config());
        drain.step(session);
      } else {
        declarer.declare(goal);
        consumer.consume(session);
        drainRecords.endIfTakenBack(session, this);
      }
    } catch (RuntimeException e) {
      if (session.isLost(e)) {
        log.debug("a connection is lost, which the supervisor reports", e);
        // This was no attempt: a listener that this one replaces must stay bound.
        connectionLost = true;
      } else {
        errors.report(e);
        retryLater();
      }
    } finally {
      stepDue = null;
      attempted = connectionLost ? null : goal;
    }
  }

  /** Consumes from the queue that {@code add} has just declared. A failure is thrown. */
  void start(BrokerSession session, Declaration declaration) {
    consumer.finishEnded(session);
    reset();
    declarer.onDeclared(goal(session), declaration);
    consumer.consume(session);
  }

  private void reset() {
    nextAttempt = Deadline.now();
    consumer.forgetOversized();
    drain = null;
    finalRead = null;
  }

  void resetBackoff() {
    backoff.reset();
  }

  void retryLater() {
    declarer.compareAgain();
    nextAttempt = Deadline.in(backoff.next());
  }

  AMQP.Queue.DeclareOk inspect(BrokerSession session) {
    return session.connectionFor(target.spec().queue()).queues().inspect(queue);
  }
}

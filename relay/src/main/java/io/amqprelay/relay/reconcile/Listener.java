package io.amqprelay.relay.reconcile;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.BacklogRedaction;
import io.amqprelay.config.Flags;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.QueueLifetime;
import io.amqprelay.relay.consume.ListenerContext;
import io.amqprelay.relay.consume.ListenerTarget;
import io.amqprelay.relay.consume.OutcomeCounts;
import io.amqprelay.relay.consume.OversizedMessage;
import io.amqprelay.relay.consume.QueueReader;
import io.amqprelay.relay.consume.StopReason;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.topology.TopologyCleaner;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener on one queue, through any number of sessions. Only the task that {@link QueueTasks}
 * runs for its queue calls the methods that reach a server. Any thread may use the volatile state.
 */
final class Listener {
  private static final Logger log = LoggerFactory.getLogger(Listener.class);

  /** After this long, {@link #status} says that a step is still waiting. */
  private static final Duration SLOW_STEP = Duration.ofSeconds(8);

  private final String queue;
  private final ListenerContext context;
  private final TopologyCleaner cleaner;
  private final OutcomeCounts counts = new OutcomeCounts();
  private final FilterWatch filterWatch = new FilterWatch(counts);
  private final Map<String, String> exchangeTypes = new ConcurrentHashMap<>();
  private final ErrorState errors;
  private final QueueReader reader;
  private final StandInConsumer standIn;
  private final DrainRecords drainRecords;
  private final QueueDepth depth = new QueueDepth();
  private final AtomicBoolean dropWidened = new AtomicBoolean();
  private final Backoff backoff = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(5));
  private Deadline nextAttempt = Deadline.now();
  private @Nullable OversizedMessage oversize;
  private @Nullable QueueDrain drain;
  private @Nullable QueueLifetime lifetime;

  /** The session in which it last declared its queue or opened a consumer. */
  private @Nullable BrokerSession usedIn;

  /**
   * The goal that the queue is known to fit. Comparing again would fill the broker's log with
   * refusals.
   */
  private @Nullable Goal compared;

  private volatile @Nullable Goal attempted;
  private volatile @Nullable Goal declared;
  private volatile @Nullable Deadline stepDue;
  private volatile List<String> warnings = List.of();
  private volatile ListenerTarget target;
  private volatile ListenerRole role;
  private volatile boolean standby;
  private volatile @Nullable FinalRead finalRead;

  /** What one step works towards. The config may change while the step runs. */
  private record Goal(BrokerSession session, Placement placement, ListenerRole role) {}

  Listener(String queue, ListenerTarget target, ListenerContext context, TopologyCleaner cleaner) {
    this.queue = queue;
    this.target = target;
    this.context = context;
    this.cleaner = cleaner;
    standIn = new StandInConsumer(queue);
    drainRecords = new DrainRecords(context.config(), cleaner);
    role = ListenerRole.RETIRED;
    errors = new ErrorState("listener " + target.spec().id());
    reader =
        new QueueReader(new Placement(target.spec(), queue), () -> this.target, counts, context);
  }

  Placement placement() {
    return new Placement(target.spec(), queue);
  }

  private Goal goal(BrokerSession session) {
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

  /** Whether it has a channel to close. */
  boolean isOpen() {
    return reader.isOpen() || standIn.isOpen();
  }

  /** Whether {@code status} lists it. */
  boolean isShown() {
    return role == ListenerRole.LEAVING ? finalRead != null : role != ListenerRole.RETIRED;
  }

  /** How many messages it has taken from the queue for good. */
  long handled() {
    return Stream.of(DeliveryOutcome.values()).mapToLong(counts::of).sum();
  }

  /**
   * The consumer stays, so no message is repeated or overtaken. But the messages that it holds are
   * redacted already, so a new {@code drop} path sends them back to the queue.
   */
  void assign(ListenerTarget next, ListenerRole nextRole) {
    ListenSpec old = target.spec();
    target = next;
    role = nextRole;
    filterWatch.commandIs(next.spec().command());
    if (!BacklogRedaction.pathsOnlyIn(next.spec(), old).isEmpty() && !reader.isSettled()) {
      dropWidened.set(true);
    }
  }

  /** Starts to leave its queue. What it still stores is redacted for its successors too. */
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

  /** That holds for a queue that it has left behind too, whose draining then waits. */
  private boolean isPaused() {
    return context.config().current().paused().contains(target.spec().id());
  }

  /**
   * A queue of the relay's own is drained after a removal, so what is held may as well be stored.
   */
  private boolean mustGiveBack(Goal goal) {
    return (dropWidened.getAndSet(false)
            && (goal.role() != ListenerRole.RETIRED || !lifetime(goal.session()).endsWithRelay()))
        || isPaused()
        || (goal.role() == ListenerRole.RETIRED
            && !target.spec().queue().owned()
            && context.config().current().listener(target.spec().id()).isEmpty()
            && !reader.isSettled()
            && !lifetime(goal.session()).endsWithRelay());
  }

  private QueueLifetime lifetime(BrokerSession session) {
    if (lifetime == null) {
      lifetime = QueueLifetime.of(session.declarations(), placement());
    }
    return lifetime;
  }

  /** Whether the broker would delete a backlog once this listener has closed its consumer. */
  private boolean keepsQueueAlive(BrokerSession session) {
    if (!session.equals(usedIn)) {
      return false;
    } else if (!isOpen()) {
      // An exclusive queue needs no consumer, and goes with the session.
      return isExclusive() && session.main().queues().find(queue).isPresent();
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

  void retire() {
    role = ListenerRole.RETIRED;
    reader.stopConsuming();
  }

  void declareAgain() {
    declared = null;
  }

  /** The saved spec that the broker has now; null if that is not certain. */
  @Nullable Placement inPlace(BrokerSession session) {
    Goal goal = goal(session);
    return goal.role() == ListenerRole.SAVED && goal.equals(declared) ? goal.placement() : null;
  }

  /** Whether it has had a step since its spec or the session last changed. */
  boolean hasAttempted(BrokerSession session) {
    return goal(session).equals(attempted);
  }

  /** Whether the step that is under way has waited long for a server. */
  boolean isStuck() {
    Deadline due = stepDue;
    return due != null && due.passed();
  }

  /** Moves towards its spec, or drains its queue. A failure is reported, and retried later. */
  void step(BrokerSession session) {
    Goal goal = goal(session);
    Goal last = attempted;
    if (last == null || !last.placement().equals(goal.placement()) || last.role() != goal.role()) {
      reset();
    }
    stepDue = Deadline.in(SLOW_STEP);
    boolean connectionLost = false;
    try {
      if (goal.role() == ListenerRole.LEAVING && !keepsQueueAlive(session)) {
        retire();
        goal = goal(session);
      }
      if (mustGiveBack(goal)) {
        reader.giveBackHeld();
      }
      finishEnded(session);
      reader.saveOffsetIfDue();
      if (goal.role() == ListenerRole.RETIRED) {
        standIn.close();
      } else if (!nextAttempt.passed()) {
        return;
      } else if (goal.role() == ListenerRole.LEAVING) {
        declared = null;
        FinalRead read = finalRead != null ? finalRead : new FinalRead(this);
        finalRead = read;
        read.step(session);
      } else if (goal.role() == ListenerRole.DRAINING) {
        declared = null;
        drain = drain != null ? drain : new QueueDrain(this, context.config());
        drain.step(session);
      } else {
        declare(goal);
        consume(session);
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
    finishEnded(session);
    reset();
    onDeclared(goal(session), declaration);
    consume(session);
  }

  private void reset() {
    nextAttempt = Deadline.now();
    oversize = null;
    drain = null;
    finalRead = null;
  }

  private void retryLater() {
    declared = null;
    compared = null;
    nextAttempt = Deadline.in(backoff.next());
  }

  /** Closes a consumer that has ended, once none of its writes is pending. */
  private void finishEnded(BrokerSession session) {
    if (!reader.isOpen() || reader.isConsuming()) {
      return;
    }
    if (role != ListenerRole.RETIRED
        && keepsQueueAlive(session)
        && lifetime == QueueLifetime.AUTO_DELETE) {
      openStandIn(session);
    }
    StopReason ending = reader.finishEnded();
    if (ending instanceof StopReason.Oversized large) {
      oversize = new OversizedMessage(large.bytes());
    } else if (ending instanceof StopReason.Broken broken) {
      log.warn("listener {}: starting again, since {}", target.spec().id(), broken.cause());
      retryLater();
    }
    if (ending instanceof StopReason.Broken) {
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

  private void declare(Goal goal) {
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
        retire();
        return;
      }
    } catch (RuntimeException e) {
      // The name of a new queue is not saved, so nobody would ever read it.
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

  private void onDeclared(Goal goal, Declaration declaration) {
    declared = goal;
    compared = goal;
    useIn(goal.session());
    exchangeTypes.putAll(declaration.exchangeTypes());
    if (declaration.madeQueue()) {
      reader.queueIsNew();
      lifetime = null;
    }
    if (!warnings.equals(declaration.warnings())) {
      warnings = declaration.warnings();
      warnings.forEach(warning -> log.warn("listener {}: {}", target.spec().id(), warning));
    }
  }

  private void useIn(BrokerSession session) {
    if (!session.equals(usedIn)) {
      // The queue's owner may have made it anew meanwhile.
      lifetime = null;
      usedIn = session;
    }
  }

  /** Starts a consumer, if it has none and may have one. */
  void consume(BrokerSession session) {
    if (isPaused()) {
      errors.clear();
      return;
    }
    if (role == ListenerRole.RETIRED || isBlocked(session)) {
      return;
    }
    standby = !session.isLeader() && (queue.isEmpty() || reader.needsLeader(session));
    if (standby) {
      reader.stopConsuming();
    } else if (!reader.isOpen() && target.sink().readyFor(target.spec().id())) {
      useIn(session);
      reader.open(session, () -> role != ListenerRole.RETIRED);
    }
    if (reader.isConsuming()) {
      standIn.close();
    }
    errors.clear();
    if (reader.isSteady()) {
      backoff.reset();
    }
  }

  private boolean isBlocked(BrokerSession session) {
    if (oversize == null) {
      return false;
    }
    RelaySettings settings = context.config().current().settings();
    AMQP.Queue.DeclareOk state = reader.isStream() ? null : inspect(session);
    if (state == null
        ? oversize.isAllowed(settings)
        : oversize.mayHavePassed(settings, state.getMessageCount(), state.getConsumerCount())) {
      oversize = null;
      return false;
    }
    errors.report(oversize.explain(settings));
    return true;
  }

  AMQP.Queue.DeclareOk inspect(BrokerSession session) {
    return session.connectionFor(target.spec().queue()).queues().inspect(queue);
  }

  QueueDepth depth() {
    return depth;
  }

  /**
   * A stream's length includes what was read. An exclusive queue can be asked only on the
   * consumers' connection, where the answer waits behind the deliveries.
   */
  QueueDepth.Counts readDepth(BrokerSession session) {
    boolean countable = !reader.isStream() && !isExclusive() && !queue.isEmpty();
    return countable ? new QueueDepth.Counts(inspect(session)) : QueueDepth.Counts.NONE;
  }

  private List<String> allWarnings(List<ListenSpec> onItsQueue) {
    List<String> all = new ArrayList<>(warnings);
    if (role == ListenerRole.SAVED) {
      all.addAll(SpecWarnings.of(target.spec(), exchangeTypes));
      all.addAll(
          reader.isStream() ? List.of() : SpecWarnings.sharedQueue(target.spec(), onItsQueue));
      all.addAll(filterWatch.warnings());
    }
    return all;
  }

  /** The outage is what keeps the whole relay from consuming, if anything does. */
  ListenerStatus status(@Nullable String outage, List<ListenSpec> onItsQueue) {
    String failure = errors.cause();
    String obstacle =
        target.sink().problemFor(target.spec().id()) != null
            ? target.sink().problemFor(target.spec().id())
            : outage;
    Deadline due = stepDue;
    if (obstacle == null && due != null && due.passed() && !reader.isConsuming()) {
      obstacle = "a server has not answered yet about the queue " + queue;
    }
    ListenerStatus.State state;
    if (failure != null) {
      state = ListenerStatus.State.FAILED;
    } else if (isPaused()) {
      state = ListenerStatus.State.PAUSED;
    } else if (role == ListenerRole.DRAINING || role == ListenerRole.LEAVING) {
      state = ListenerStatus.State.DRAINING;
    } else if (standby) {
      state = ListenerStatus.State.STANDBY;
    } else {
      boolean flows = obstacle == null && reader.isConsuming();
      state = flows ? ListenerStatus.State.RUNNING : ListenerStatus.State.WAITING;
    }
    QueueDepth.Counts inQueue = depth.counts();
    int held = reader.held() + standIn.held();
    return new ListenerStatus(
        target.spec().id(),
        queue,
        state,
        counts.of(DeliveryOutcome.STORED),
        counts.of(DeliveryOutcome.REPEATED),
        counts.of(DeliveryOutcome.REJECTED),
        counts.of(DeliveryOutcome.FILTERED),
        inQueue == null ? null : (long) inQueue.ready() + held,
        held,
        inQueue == null ? null : inQueue.consumers(),
        failure != null ? failure : obstacle,
        allWarnings(onItsQueue));
  }
}

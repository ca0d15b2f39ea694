package io.amqprelay.relay.consume;

import static java.util.Objects.requireNonNull;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.QueueProbe;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.stream.MissingOffsetException;
import io.amqprelay.relay.stream.OffsetStore;
import io.amqprelay.relay.stream.StreamStart;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listener's consumers, one after another, and its offset if the queue is a stream. The next
 * opens only when the last has no write pending, so an outage spends no delivery limit. The task
 * that runs for its queue owns it; other threads may read its state, and {@link #stopConsuming}.
 */
public final class QueueReader {
  private static final Logger log = LoggerFactory.getLogger(QueueReader.class);

  private static final Duration STEADY = Duration.ofSeconds(10);
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final String queue;
  private final Supplier<ListenerTarget> target;
  private final OutcomeCounts counts;
  private final ListenerContext context;
  private final OffsetStore offsets;
  private final PrefetchLimit prefetch = new PrefetchLimit();
  private @Nullable BrokerSession probedIn;
  private @Nullable BrokerSession openedIn;
  private @Nullable BrokerSession offsetMissingIn;
  private boolean cancelChecked;
  private boolean queueIsNew;
  private Deadline steady = Deadline.now();
  private Deadline nextSave = Deadline.now();
  private volatile boolean stream;
  private volatile @Nullable QueueConsumer consumer;

  public QueueReader(
      Placement placement,
      Supplier<ListenerTarget> target,
      OutcomeCounts counts,
      ListenerContext context) {
    this.queue = placement.queue();
    this.target = target;
    this.counts = counts;
    this.context = context;
    offsets = new OffsetStore(context.config().db(), placement.id(), queue);
    stream = placement.spec().queue().stream();
  }

  public void queueIsNew() {
    queueIsNew = true;
    offsetMissingIn = null;
    probedIn = null;
  }

  /** Every consumer of a stream gets every message, and an exclusive queue has one owner. */
  public boolean needsLeader(BrokerSession session) {
    return target.get().spec().queue().flags().is(Flags.Flag.EXCLUSIVE) || detectStream(session);
  }

  /** Asks the broker once a session: the virtual host's default may have made it a stream. */
  public boolean detectStream(BrokerSession session) {
    QueueSpec spec = target.get().spec().queue();
    if (!spec.takenAsItIs() && (spec.stream() || !spec.mayBeReplicated())) {
      stream = spec.stream();
    } else if (!session.equals(probedIn) && !spec.flags().is(Flags.Flag.EXCLUSIVE)) {
      stream = QueueProbe.kind(session.declarations(), queue) == QueueKind.STREAM;
      probedIn = session;
    }
    return stream;
  }

  /** Asks {@code wanted} at the last moment, since a stop does not wait for this thread. */
  public void open(BrokerSession session, BooleanSupplier wanted) {
    if (session.equals(offsetMissingIn)) {
      throw new MissingOffsetException();
    }
    // Consuming from a queue whose node is down would time out and close the connection.
    session.connectionFor(target.get().spec().queue()).queues().inspect(queue);
    StreamStart start =
        detectStream(session)
            ? offsets.resume(session.declarations(), queueIsNew)
            : new StreamStart.NoStream();
    queueIsNew = false;
    QueueConsumer opened =
        new QueueConsumer(session.main(), target, counts, context, prefetch, start);
    consumer = opened;
    openedIn = session;
    cancelChecked = false;
    steady = Deadline.in(STEADY);
    try {
      if (!wanted.getAsBoolean()) {
        stopConsuming();
      } else {
        opened.start(queue);
      }
    } catch (RuntimeException e) {
      stopConsuming();
      probedIn = null;
      throw e;
    }
  }

  /** Takes no more deliveries. Those that it holds are still stored and acked. */
  public void stopConsuming() {
    QueueConsumer current = consumer;
    if (current != null) {
      current.stop(new StopReason.Planned());
    }
  }

  /** Takes no more deliveries, and gives back those that it holds and is not writing now. */
  public void giveBackHeld() {
    QueueConsumer current = consumer;
    if (current != null) {
      current.giveBackHeld();
    }
  }

  /** Closes a consumer that has ended and settled, and returns why it ended; else null. */
  public @Nullable StopReason finishEnded() {
    QueueConsumer current = consumer;
    if (current != null && !cancelChecked && current.writesAfterCancel()) {
      cancelChecked = true;
      if (isLivingQuorumQueue()) {
        current.close();
      }
    }
    StopReason ending = current == null ? null : current.stopReason();
    if (current == null || ending == null || !current.mayClose()) {
      return null;
    }
    current.close();
    saveOffset();
    consumer = null;
    if (ending instanceof StopReason.Broken) {
      probedIn = null;
    } else if (ending instanceof StopReason.MissingOffset) {
      offsetMissingIn = openedIn;
    }
    return ending;
  }

  /**
   * A cancel names no cause. A quorum queue that still exists has timed the consumer out, and
   * delivers its messages again, so writing them would store them twice. After any other cancel,
   * such as that of a deleted queue, the consumer may hold the only copies.
   */
  private boolean isLivingQuorumQueue() {
    try {
      AmqpConnection connection = requireNonNull(openedIn).declarations();
      // A queue that is being deleted still answers for a moment, with both counts at 0.
      return connection
              .queues()
              .find(queue)
              .filter(it -> it.getMessageCount() > 0 || it.getConsumerCount() > 0)
              .isPresent()
          && QueueProbe.kind(connection, queue) == QueueKind.QUORUM;
    } catch (ServerException e) {
      log.debug("a cancelled consumer's queue does not answer, so what it holds is stored", e);
      return false;
    }
  }

  public void saveOffsetIfDue() {
    if (stream && nextSave.passed()) {
      nextSave = Deadline.in(BETWEEN_SAVES);
      saveOffset();
    }
  }

  public void saveOffset() {
    QueueConsumer current = consumer;
    try {
      if (current != null && context.config().outage() == null) {
        offsets.save(current.acks().reached());
      }
    } catch (CouchException e) {
      log.debug("an offset is not saved; what is read again will be found stored", e);
    }
  }

  /** Acks what is done, for a connection that is about to close. */
  public void ackAllDone() {
    QueueConsumer current = consumer;
    if (current != null) {
      current.acks().ackAllDone();
    }
  }

  public boolean streamIsRead(BrokerSession session) {
    return offsets.atEnd(session.declarations());
  }

  public boolean isStream() {
    return stream;
  }

  public boolean isOpen() {
    return consumer != null;
  }

  public boolean isConsuming() {
    QueueConsumer current = consumer;
    return current != null && current.stopReason() == null;
  }

  public boolean isSteady() {
    return isConsuming() && steady.passed();
  }

  public boolean isSettled() {
    QueueConsumer current = consumer;
    return current == null || current.acks().allSettled();
  }

  public int held() {
    QueueConsumer current = consumer;
    return current == null ? 0 : current.held();
  }
}

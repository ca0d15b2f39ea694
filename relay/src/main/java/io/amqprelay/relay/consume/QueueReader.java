package io.amqprelay.relay.consume;

import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.stream.OffsetStore;
import io.amqprelay.relay.stream.StreamStart;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listener's intakes, one after another, and its place if the queue is a stream. The next opens
 * only when the last has nothing left in the store, so an outage spends no delivery limit. The
 * thread that tends the listeners owns it; others may ask questions, and {@link #seal}.
 */
public final class QueueReader {
  private static final Logger log = LoggerFactory.getLogger(QueueReader.class);

  private static final Duration STEADY = Duration.ofSeconds(10);
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final String queue;
  private final Supplier<ListenerTarget> route;
  private final OutcomeCounts tally;
  private final ListenerContext around;
  private final OffsetStore bookmark;
  private @Nullable BrokerSession probedIn;
  private boolean queueIsNew;
  private Deadline steady = Deadline.now();
  private Deadline nextSave = Deadline.now();
  private volatile boolean stream;
  private volatile @Nullable QueueConsumer intake;

  public QueueReader(
      Placement placement,
      Supplier<ListenerTarget> route,
      OutcomeCounts tally,
      ListenerContext around) {
    this.queue = placement.queue();
    this.route = route;
    this.tally = tally;
    this.around = around;
    bookmark = new OffsetStore(around.config().db(), placement.id(), queue);
    stream = placement.spec().queue().stream();
  }

  public void queueIsNew() {
    queueIsNew = true;
  }

  /** Every consumer of a stream gets every message, and an exclusive queue has one owner. */
  public boolean needsTheLead(BrokerSession session) {
    return route.get().spec().queue().flags().is(Flags.Flag.EXCLUSIVE) || findKind(session);
  }

  private boolean findKind(BrokerSession session) {
    QueueSpec spec = route.get().spec().queue();
    if (spec.owned() || !spec.takenAsItIs() || spec.flags().is(Flags.Flag.EXCLUSIVE)) {
      stream = spec.stream();
    } else if (!session.equals(probedIn)) {
      stream = OffsetStore.isStream(session.side(), queue);
      probedIn = session;
    }
    return stream;
  }

  /** Asks {@code wanted} at the last moment, since a stop does not wait for this thread. */
  public void open(BrokerSession session, BooleanSupplier wanted) {
    StreamStart start =
        findKind(session)
            ? bookmark.resume(session.side(), queueIsNew)
            : new StreamStart.NoStream();
    queueIsNew = false;
    QueueConsumer opened = new QueueConsumer(session.main(), route, tally, around, start);
    intake = opened;
    steady = Deadline.in(STEADY);
    try {
      if (!wanted.getAsBoolean()) {
        seal();
      } else {
        opened.start(queue);
      }
    } catch (RuntimeException e) {
      seal();
      probedIn = null;
      throw e;
    }
  }

  public void seal() {
    QueueConsumer current = intake;
    if (current != null) {
      current.seal(new StopReason.Planned());
    }
  }

  /** Closes an intake that has ended and settled, and returns why it ended; else null. */
  public @Nullable StopReason finishEnded() {
    QueueConsumer current = intake;
    StopReason ending = current == null ? null : current.ending();
    if (current == null || ending == null || !current.acks().allSettled()) {
      return null;
    }
    current.close();
    savePlace();
    intake = null;
    if (ending instanceof StopReason.Broken) {
      probedIn = null;
    }
    return ending;
  }

  public void savePlaceIfDue() {
    if (stream && nextSave.passed()) {
      nextSave = Deadline.in(BETWEEN_SAVES);
      savePlace();
    }
  }

  public void savePlace() {
    QueueConsumer current = intake;
    try {
      if (current != null && around.config().outage() == null) {
        bookmark.save(current.acks().reached());
      }
    } catch (CouchException e) {
      log.debug("an offset is not saved; what is read again will be found stored", e);
    }
  }

  /** Acks what is done, for a connection that is about to close. */
  public void ackAllDone() {
    QueueConsumer current = intake;
    if (current != null) {
      current.acks().ackAllDone();
    }
  }

  public boolean streamIsRead(BrokerSession session) {
    return bookmark.atEnd(session.side());
  }

  public boolean isStream() {
    return stream;
  }

  public boolean isOpen() {
    return intake != null;
  }

  public boolean isConsuming() {
    QueueConsumer current = intake;
    return current != null && current.ending() == null;
  }

  public boolean isSteady() {
    return isConsuming() && steady.passed();
  }

  public boolean isSettled() {
    QueueConsumer current = intake;
    return current == null || current.acks().allSettled();
  }

  public int held() {
    QueueConsumer current = intake;
    return current == null ? 0 : current.held();
  }
}

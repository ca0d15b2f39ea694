package io.amqprelay.relay.listener;

import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.remote.Deadline;
import io.amqprelay.relay.session.Session;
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
final class Reader {
  private static final Logger log = LoggerFactory.getLogger(Reader.class);

  private static final Duration STEADY = Duration.ofSeconds(10);
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final String queue;
  private final Supplier<Route> route;
  private final Tally tally;
  private final Surroundings around;
  private final Bookmark bookmark;
  private @Nullable Session probedIn;
  private boolean queueIsNew;
  private Deadline steady = Deadline.now();
  private Deadline nextSave = Deadline.now();
  private volatile boolean stream;
  private volatile @Nullable Intake intake;

  Reader(Placement placement, Supplier<Route> route, Tally tally, Surroundings around) {
    this.queue = placement.queue();
    this.route = route;
    this.tally = tally;
    this.around = around;
    bookmark = new Bookmark(around.config().db(), placement.id(), queue);
    stream = placement.spec().queue().stream();
  }

  void queueIsNew() {
    queueIsNew = true;
  }

  /** Every consumer of a stream gets every message, and an exclusive queue has one owner. */
  boolean needsTheLead(Session session) {
    return route.get().spec().queue().flags().is(Flags.Flag.EXCLUSIVE) || findKind(session);
  }

  private boolean findKind(Session session) {
    QueueSpec spec = route.get().spec().queue();
    if (spec.owned() || !spec.takenAsItIs() || spec.flags().is(Flags.Flag.EXCLUSIVE)) {
      stream = spec.stream();
    } else if (!session.equals(probedIn)) {
      stream = Bookmark.isStream(session.side(), queue);
      probedIn = session;
    }
    return stream;
  }

  /** Asks {@code wanted} at the last moment, since a stop does not wait for this thread. */
  void open(Session session, BooleanSupplier wanted) {
    StreamStart start =
        findKind(session)
            ? bookmark.resume(session.side(), queueIsNew)
            : new StreamStart.NoStream();
    queueIsNew = false;
    Intake opened = new Intake(session.main(), route, tally, around, start);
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

  void seal() {
    Intake current = intake;
    if (current != null) {
      current.seal(new Ending.Planned());
    }
  }

  /** Closes an intake that has ended and settled, and returns why it ended; else null. */
  @Nullable Ending finishEnded() {
    Intake current = intake;
    Ending ending = current == null ? null : current.ending();
    if (current == null || ending == null || !current.acks().allSettled()) {
      return null;
    }
    current.close();
    savePlace();
    intake = null;
    if (ending instanceof Ending.Broken) {
      probedIn = null;
    }
    return ending;
  }

  void savePlaceIfDue() {
    if (stream && nextSave.passed()) {
      nextSave = Deadline.in(BETWEEN_SAVES);
      savePlace();
    }
  }

  void savePlace() {
    Intake current = intake;
    try {
      if (current != null && around.config().outage() == null) {
        bookmark.save(current.acks().reached());
      }
    } catch (CouchException e) {
      log.debug("an offset is not saved; what is read again will be found stored", e);
    }
  }

  /** Acks what is done, for a connection that is about to close. */
  void ackAllDone() {
    Intake current = intake;
    if (current != null) {
      current.acks().ackAllDone();
    }
  }

  boolean streamIsRead(Session session) {
    return bookmark.atEnd(session.side());
  }

  boolean isStream() {
    return stream;
  }

  boolean isOpen() {
    return intake != null;
  }

  boolean isConsuming() {
    Intake current = intake;
    return current != null && current.ending() == null;
  }

  boolean isSteady() {
    return isConsuming() && steady.passed();
  }

  boolean isSettled() {
    Intake current = intake;
    return current == null || current.acks().allSettled();
  }

  int held() {
    Intake current = intake;
    return current == null ? 0 : current.held();
  }
}

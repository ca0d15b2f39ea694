package io.amqprelay.relay.transfer;

import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.message.document.ReplayHeaders;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.transfer.RepublishTarget.Place;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a selection to RabbitMQ, oldest first. One thread runs it; any may call {@link #stop},
 * {@link #cursor} and {@link #publishedAfterCursor}.
 */
public final class Republisher {

  /** A sleep may take this much too long, and the following messages make up for it. */
  private static final long CATCH_UP_NANOS = 20_000_000;

  private final SelectionPass pass;
  private final Settings settings;
  private final Observer observer;
  private final @Nullable RepublishCursor resumed;
  private final String run;
  private final ConfirmWindow window;
  private final Sleeper sleeper = new Sleeper();
  private volatile boolean stopped;
  private long nextDueNanos = System.nanoTime();

  /**
   * How to send.
   *
   * @param rate messages a second; infinite for no limit
   * @param withUserId whether the copies keep that property, which the broker checks
   */
  public record Settings(RepublishTarget target, double rate, boolean withUserId) {}

  /** Hears what becomes of each message, on any thread. */
  public interface Observer {
    /**
     * A queue has the copy, or in a dry run would be sent it. An inexact one has only the stored
     * value.
     */
    void sent(boolean exact);

    /** No copy of this stored message can be made or sent, and the run goes on. */
    void skipped(String id, String reason);
  }

  /** Fixes the selection's end, unless it goes on from a cursor, which has one. */
  public Republisher(
      MessageStore store,
      Selection selection,
      @Nullable RepublishCursor resumed,
      Settings settings,
      Observer observer) {
    this.settings = settings;
    this.observer = observer;
    this.resumed = resumed;
    window = new ConfirmWindow(observer);
    if (resumed == null) {
      pass = SelectionPass.upToNewest(store, selection);
      run = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    } else {
      // "2h" ago is later by now, and would leave out messages. The cursor has both ends.
      Selection undated = selection.withDates(DateRange.ALWAYS);
      pass = new SelectionPass(store, undated, resumed.after(), resumed.lastSeq());
      run = resumed.run();
    }
  }

  /** Returns whether it reached the end. The broker has then confirmed every copy. */
  public boolean publish(AmqpConnection connection) {
    try (CopyPublisher publisher =
        new CopyPublisher(connection, window, run, settings.target().isOnePlace())) {
      return forEachCopy(
          connection,
          settings.rate(),
          (message, routed) -> publisher.publish(message, routed.routing(), routed.copy()));
    }
  }

  /** Sends nothing, and counts the copies for each place. */
  public Map<Place, Long> dryRun(AmqpConnection connection) {
    Map<Place, Long> counts = new LinkedHashMap<>();
    forEachCopy(
        connection,
        Double.POSITIVE_INFINITY,
        (message, routed) -> {
          counts.merge(routed.routing().place(), 1L, Long::sum);
          observer.sent(routed.copy().exact());
        });
    return counts;
  }

  private boolean forEachCopy(
      AmqpConnection connection, double rate, BiConsumer<StoredMessage, CopyMaker.Routed> each) {
    CopyMaker copies = new CopyMaker(connection, settings, run);
    return pass.forEachWhile(
        message -> {
          // A listener whose clock is behind stores this run's copies before the pass's end.
          if (ReplayHeaders.isOfRun(message.document(), run)) {
            return true;
          }
          try {
            CopyMaker.Routed routed = copies.copyOf(message);
            awaitTurn(rate);
            if (stopped) {
              return false;
            }
            each.accept(message, routed);
          } catch (IOException e) {
            observer.skipped(message.id(), String.valueOf(e.getMessage()));
          }
          return true;
        });
  }

  private void awaitTurn(double rate) {
    while (!stopped && nextDueNanos - System.nanoTime() > 0) {
      sleeper.sleep(Duration.ofNanos(nextDueNanos - System.nanoTime()).plusMillis(1));
    }
    long lateNanos = System.nanoTime() - nextDueNanos;
    nextDueNanos += Math.max(0, lateNanos - CATCH_UP_NANOS) + (long) (1e9 / rate);
  }

  /** Has {@link #publish} send no more, and return once what it sent is confirmed. */
  public void stop() {
    stopped = true;
    sleeper.wake();
  }

  /** Where to go on; null if no queue is known to have the first copy. */
  public @Nullable RepublishCursor cursor() {
    Cursor position = window.position();
    return position == null ? resumed : new RepublishCursor(position, pass.lastSeq(), run);
  }

  /** How many copies would be sent a second time by going on from the {@link #cursor}. */
  public int publishedAfterCursor() {
    return window.publishedAfterPosition();
  }

  public long unjudged() {
    return pass.unjudged();
  }
}

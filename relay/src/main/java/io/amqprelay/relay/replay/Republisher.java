package io.amqprelay.relay.replay;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.document.ReplayHeaders;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.transfer.SelectionPass;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a selection to RabbitMQ, oldest first. With states it is a retry of dead letters, which
 * sends each open one once. One thread runs it; any may call {@link #stop}, {@link #cursor} and
 * {@link #publishedAfterCursor}.
 */
public final class Republisher {
  private static final double SLOWEST_RATE = 0.001;

  private final SelectionPass pass;
  private final Settings settings;
  private final Observer observer;
  private final @Nullable RetryRecords retry;
  private final @Nullable RepublishCursor resumed;
  private final String run;
  private final ConfirmWindow window;
  private final Pace pace;

  /**
   * How to send.
   *
   * @param rate messages a second; infinite for no limit
   * @param withUserId whether the copies keep that property, which the broker checks
   */
  public record Settings(
      RepublishTarget target, double rate, boolean withUserId, MessageEdit edit) {
    public Settings {
      if (!(rate >= SLOWEST_RATE)) {
        throw new ConfigException("rate", "must be at least " + SLOWEST_RATE);
      }
    }
  }

  /** Hears what becomes of each message, on any thread. */
  public interface Observer {
    /**
     * A queue has the copy, or in a dry run would be sent it. An inexact one has only the stored
     * value.
     */
    void sent(String id, boolean exact);

    /**
     * A queue has the copy, though one before it may have failed, and {@link #sent} is then never
     * called.
     */
    default void confirmed(String id, boolean exact) {}

    /** No copy of this stored message can be made or sent, and the run goes on. */
    void skipped(String id, String reason);

    /**
     * Hears, before it is sent, what a user should know of a copy. The same text may come again.
     */
    default void warn(String warning) {}

    /** So many copies that are about to be sent may have been sent by a retry that was cut off. */
    default void mayRepeat(int messages) {}
  }

  /** Fixes the selection's end, unless it goes on from a cursor, which has one. */
  public Republisher(
      MessageStore store,
      Selection selection,
      @Nullable RepublishCursor resumed,
      Settings settings,
      Observer observer) {
    this(store, selection, resumed, settings, observer, null);
  }

  Republisher(
      MessageStore store,
      Selection selection,
      @Nullable RepublishCursor resumed,
      Settings settings,
      Observer observer,
      @Nullable RetryRecords retry) {
    this.settings = settings;
    this.observer = observer;
    this.resumed = resumed;
    this.retry = retry;
    window = new ConfirmWindow(observer);
    pace = new Pace(settings.rate());
    // A run's name ends with a hash of its target, since a retry that goes on without its queue
    // would reach every queue of an exchange.
    String target = new Digest().add(settings.target().toString()).hex(2);
    if (retry != null && resumed != null && !resumed.run().endsWith(target)) {
      throw new ConfigException(
          "resume", "is of a retry to another place; give the same to_queue as at its start");
    }
    if (resumed == null) {
      pass = SelectionPass.upToNewest(store, selection);
      run =
          HexFormat.of().toHexDigits(new SecureRandom().nextLong()).substring(target.length())
              + target;
    } else { // "2h" ago is later by now, and would leave out messages. The cursor has both ends.
      Selection undated =
          resumed.after().id().isEmpty() ? selection : selection.withDates(DateRange.ALWAYS);
      pass = new SelectionPass(store, undated, resumed.after(), resumed.lastSeq());
      run = resumed.run();
    }
  }

  /** Returns whether it reached the end. The broker has then confirmed every copy. */
  public boolean publish(AmqpConnection connection) {
    CopyMaker copies = new CopyMaker(connection, settings, run);
    try (CopyPublisher publisher =
        new CopyPublisher(connection, window, run, settings.target().isOnePlace())) {
      if (retry == null) {
        return pass.forEachWhile(
            message -> pace.awaitTurn(1) && withCopy(message, copies, publisher::publish));
      }
      // A batch is sent at once, so that others wait for its lock only briefly.
      int batch = (int) Math.min(RetryRecords.BATCH, Math.ceil(settings.rate() / 4));
      return pass.forEachPageWhile(
          page ->
              Lists.partition(page, batch).stream()
                  .allMatch(
                      messages ->
                          pace.awaitTurn(messages.size())
                              && retry.send(
                                  messages,
                                  connection,
                                  claimed -> publishAll(claimed, copies, publisher, retry))));
    }
  }

  private void publishAll(
      List<StoredMessage> claimed,
      CopyMaker copies,
      CopyPublisher publisher,
      RetryRecords records) {
    try {
      for (StoredMessage message : claimed) {
        withCopy(
            message,
            copies,
            copy -> {
              records.publishing(message.id());
              publisher.publish(copy);
            });
      }
    } finally {
      publisher.flush();
    }
  }

  /** Sends nothing, and counts the copies for each place. */
  public Map<RepublishTarget.Place, Long> dryRun(AmqpConnection connection) {
    Map<RepublishTarget.Place, Long> counts = new LinkedHashMap<>();
    CopyMaker copies = new CopyMaker(connection, settings, run);
    pass.forEachWhile(
        message ->
            withCopy(
                message,
                copies,
                copy -> {
                  counts.merge(copy.place(), 1L, Long::sum);
                  if (retry != null) {
                    retry.noteIfInDoubt(message);
                  }
                  observer.sent(message.id(), copy.exact());
                }));
    return counts;
  }

  /** Always returns true, since the run goes on past a message that cannot be sent. */
  private boolean withCopy(StoredMessage message, CopyMaker copies, Consumer<MessageCopy> send) {
    // A listener whose clock is behind stores this run's copies before the pass's end.
    if (ReplayHeaders.isOfRun(message.document(), run)) {
      return true;
    }
    try {
      MessageCopy copy = copies.copyOf(message, settings.edit());
      warnOfDeadLetter(message.failureGroup());

      send.accept(copy);
    } catch (IOException e) {
      observer.skipped(message.id(), String.valueOf(e.getMessage()));
    }
    return true;
  }

  private void warnOfDeadLetter(@Nullable FailureGroup group) {
    if (group == null) {
      return;
    }
    if (retry == null) {
      observer.warn(
          "some of these are dead letters, whose state this neither heeds nor changes; a retry of dead letters does both");
    } else if (group.via().equals("exchange") && !settings.target().isOnePlace()) {
      observer.warn(
          "the origin "
              + group.origin()
              + " is an exchange and a key, so every queue that is bound there gets the copies, not only the one that failed; to reach one queue alone, name it");
    }
  }

  /** Has {@link #publish} send no more, and return once what it sent is confirmed. */
  public void stop() {
    pace.stop();
  }

  /** Has {@link #publish} stop after a time, once it has sent something. */
  public void stopAfter(Duration time) {
    pace.stopAfter(time);
  }

  /** The {@link #cursor}, or one from which all is left. */
  public RepublishCursor cursorOrStart() {
    return requireNonNullElse(
        cursor(), new RepublishCursor(new Cursor(Long.MIN_VALUE, ""), pass.lastSeq(), run));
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

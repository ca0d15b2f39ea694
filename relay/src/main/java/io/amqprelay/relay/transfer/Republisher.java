package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.document.RestoredMessage;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import io.amqprelay.relay.read.StoredMessage;
import io.amqprelay.relay.transfer.RepublishTarget.Place;
import java.io.ByteArrayOutputStream;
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
  /** The {@code _id} of the stored message. */
  static final String ID_HEADER = "x-relay-republished-id";

  /** A listener whose clock is behind stores copies before the pass's end. This tells them. */
  private static final String RUN_HEADER = "x-relay-republished-run";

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
    /** A queue has the copy, or in a dry run would be sent it. */
    void sent();

    /** No copy can be made of this stored message. */
    void skipped(String id, String reason);
  }

  /** Fixes the selection's end, unless it goes on from a cursor, which has one. */
  public Republisher(
      Feeds feeds,
      Selection selection,
      @Nullable RepublishCursor resumed,
      Settings settings,
      Observer observer) {
    this.settings = settings;
    this.observer = observer;
    this.resumed = resumed;
    window = new ConfirmWindow(observer::sent);
    if (resumed == null) {
      pass = SelectionPass.upToNewest(feeds, selection);
      run = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    } else {
      // "2h" ago is later by now, and would leave out messages. The cursor has both ends.
      Selection undated = selection.withDates(DateRange.ALWAYS);
      pass = new SelectionPass(feeds, undated, resumed.after(), resumed.lastSeq());
      run = resumed.run();
    }
  }

  /** Returns whether it reached the end. The broker has then confirmed every copy. */
  public boolean publish(AmqpConnection connection) {
    try (CopyPublisher publisher = new CopyPublisher(connection, window, run)) {
      return forEachCopy(
          settings.rate(),
          (message, copy) ->
              publisher.publish(
                  SelectionPass.position(message), settings.target().routing(message), copy));
    }
  }

  /** Sends nothing, and counts the copies for each place. It throws if one does not exist. */
  public Map<Place, Long> dryRun(AmqpConnection connection) {
    Map<Place, Long> counts = new LinkedHashMap<>();
    forEachCopy(
        Double.POSITIVE_INFINITY,
        (message, copy) -> {
          Place place = settings.target().routing(message).place();
          if (counts.merge(place, 1L, Long::sum) == 1) {
            CopyPublisher.check(connection, place);
          }
          observer.sent();
        });
    return counts;
  }

  private boolean forEachCopy(double rate, BiConsumer<JsonNode, RestoredMessage> each) {
    return pass.forEachWhile(
        message -> {
          RestoredMessage copy = copyOf(message);
          if (copy != null) {
            awaitTurn(rate);
            if (stopped) {
              return false;
            }
            each.accept(message, copy);
          }
          return true;
        });
  }

  private @Nullable RestoredMessage copyOf(JsonNode message) {
    if (run.equals(message.path("properties").path("headers").path(RUN_HEADER).textValue())) {
      return null;
    }
    String id = message.path("_id").asText();
    try {
      return RestoredMessage.of(
          message,
          attachedBody(message),
          Map.of(ID_HEADER, id, RUN_HEADER, run),
          settings.withUserId());
    } catch (IOException e) {
      observer.skipped(id, String.valueOf(e.getMessage()));
      return null;
    }
  }

  private byte @Nullable [] attachedBody(JsonNode message) throws IOException {
    JsonNode attachment = message.at("/_attachments/body");
    if (attachment.isMissingNode()) {
      return null;
    }
    StoredMessage stored = pass.feeds().withAttachments(message);
    if (stored == null) {
      throw new IOException("it was deleted meanwhile");
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream(attachment.path("length").asInt());
    stored.attachment("body").writeTo(body);
    return body.toByteArray();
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

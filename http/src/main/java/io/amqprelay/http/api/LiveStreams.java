package io.amqprelay.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.config.filter.Filter;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.read.FeedFollower;
import io.amqprelay.relay.read.Feeds;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Feeds as server-sent events. Each stream has its call's thread. Thread-safe. */
final class LiveStreams {
  static final String RESUME_HEADER = "Last-Event-ID";

  private static final int MAX_STREAMS = 32;

  /** Only a write shows that a client has left, so a quiet stream repeats its position. */
  private static final Duration QUIET = Duration.ofSeconds(3);

  private final Semaphore places = new Semaphore(MAX_STREAMS);
  private final ResponseLimiter turns = new ResponseLimiter();

  /** The stream starts after the event {@code lastId}, or from now. */
  Reply open(Database db, String feed, Filter filter, @Nullable String lastId) {
    FeedFollower tail =
        lastId == null || lastId.isEmpty()
            ? FeedFollower.fromNow(db, feed)
            : resume(db, feed, lastId);
    Feeds feeds = new Feeds(db);
    return new Reply(
        200, "text/event-stream", out -> follow(tail, each -> feeds.matches(filter, each), out));
  }

  /** Only CouchDB can judge a position, and it must do so before the status is sent. */
  private static FeedFollower resume(Database db, String feed, String lastId) {
    HttpError unknown =
        new HttpError(400, RESUME_HEADER + ": is not the id of an event of this stream");
    if (!lastId.matches("[0-9]+-[\\w-]+")) {
      throw unknown;
    }
    FeedFollower tail = new FeedFollower(db, feed, lastId);
    try {
      tail.awaitNext(Duration.ZERO);
    } catch (CouchException e) {
      throw e.status() == 400 ? unknown : e;
    }
    return tail;
  }

  private void follow(FeedFollower tail, Predicate<JsonNode> wanted, OutputStream out)
      throws IOException, InterruptedException {
    if (!places.tryAcquire()) {
      throw new HttpError(503, "over " + MAX_STREAMS + " live streams at once; try again");
    }
    try {
      while (true) {
        out.write(("id: " + tail.position() + "\n\n").getBytes(UTF_8));
        out.flush();
        if (tail.awaitNext(QUIET)) {
          turns.send(() -> step(tail, wanted), out);
        }
      }
    } finally {
      places.release();
    }
  }

  /**
   * A position covers a whole step, so the step's events carry the one from before it: a client
   * that is cut off among them gets them all again.
   */
  private static byte[] step(FeedFollower tail, Predicate<JsonNode> wanted) {
    String before = tail.position();
    List<JsonNode> messages = tail.next(Duration.ZERO).stream().filter(wanted).toList();
    ByteArrayOutputStream events = new ByteArrayOutputStream();
    for (int i = 0; i < messages.size(); i++) {
      String id = i == messages.size() - 1 ? tail.position() : before;
      events.writeBytes(("id: " + id + "\ndata: ").getBytes(UTF_8));
      events.writeBytes(Json.bytes(messages.get(i)));
      events.writeBytes("\n\n".getBytes(UTF_8));
    }
    return events.toByteArray();
  }
}

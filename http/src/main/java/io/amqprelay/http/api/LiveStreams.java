package io.amqprelay.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.relay.read.FeedFollower;
import io.amqprelay.relay.read.FeedQuery;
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
  private static final Duration HEARTBEAT = Duration.ofSeconds(3);

  private final Semaphore permits = new Semaphore(MAX_STREAMS);
  private final ResponseLimiter limiter;

  LiveStreams(ResponseLimiter limiter) {
    this.limiter = limiter;
  }

  /** The stream starts after the event {@code lastId}, or from now. */
  Reply open(Feeds feeds, FeedQuery query, @Nullable String lastId) {
    String feed = query.feed();
    FeedFollower follower =
        lastId == null || lastId.isEmpty() ? feeds.follow(feed) : feeds.resume(feed, lastId);
    if (follower == null) {
      throw new HttpError(400, RESUME_HEADER + ": is not the id of an event of this stream");
    }
    return new Reply(
        200, "text/event-stream", out -> follow(follower, each -> feeds.matches(query, each), out));
  }

  private void follow(FeedFollower follower, Predicate<JsonNode> wanted, OutputStream out)
      throws IOException, InterruptedException {
    if (!permits.tryAcquire()) {
      throw new HttpError(503, "over " + MAX_STREAMS + " live streams at once; try again");
    }
    try {
      while (true) {
        out.write(("id: " + follower.position() + "\n\n").getBytes(UTF_8));
        out.flush();
        if (follower.awaitNext(HEARTBEAT)) {
          limiter.send(() -> nextBatch(follower, wanted), out);
        }
      }
    } finally {
      permits.release();
    }
  }

  /**
   * A position covers a whole batch, so all its events but the last carry the position before it. A
   * client that is cut off within the batch then gets all of it again.
   */
  private static byte[] nextBatch(FeedFollower follower, Predicate<JsonNode> wanted) {
    String before = follower.position();
    List<JsonNode> messages = follower.next(Duration.ZERO).stream().filter(wanted).toList();
    ByteArrayOutputStream events = new ByteArrayOutputStream();
    for (int i = 0; i < messages.size(); i++) {
      String id = i == messages.size() - 1 ? follower.position() : before;
      events.writeBytes(("id: " + id + "\ndata: ").getBytes(UTF_8));
      events.writeBytes(Json.bytes(messages.get(i)));
      events.writeBytes("\n\n".getBytes(UTF_8));
    }
    return events.toByteArray();
  }
}

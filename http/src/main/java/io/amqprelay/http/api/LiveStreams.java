package io.amqprelay.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.OpenResponse;
import io.amqprelay.http.server.Reply;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.live.LiveMessages;
import io.amqprelay.relay.live.MessageSubscriber;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessageStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** New messages as server-sent events; a process has one. No stream has a thread. Thread-safe. */
public final class LiveStreams {
  private static final String RESUME_HEADER = "Last-Event-ID";

  /** Only a write shows that a client has left, so every stream repeats its position. */
  private static final Duration HEARTBEAT = Duration.ofSeconds(3);

  /**
   * Room for 5,000 browsers. It is more than {@link MemoryBudget#HTTP}, whose reserve stays free
   * for large requests and responses.
   */
  private static final long MAX_BYTES = 56 << 20;

  /** What Jetty, Javalin and the relay hold for any stream, by a histogram of the heap. */
  private static final int STREAM_BYTES = 9_000;

  /** What each feed, pattern or path adds to the selection and the index of subscribers. */
  private static final int NAME_BYTES = 250;

  /** What a character of a filter, a where or a pattern may take once it is parsed. */
  private static final int CONDITION_BYTES = 160;

  private static final byte[] EVENT_END = "\n\n".getBytes(UTF_8);

  private final LiveMessages messages = new LiveMessages(HEARTBEAT);
  private final EventQueues queues = new EventQueues();
  private final MemoryLimiter.Account memory;
  private final AtomicLong open = new AtomicLong();
  private final AtomicLong cut = new AtomicLong();

  public LiveStreams(MemoryLimiter memory) {
    this.memory = memory.newAccount();
  }

  public long openStreams() {
    return open.get();
  }

  /** How many streams were cut because their clients were furthest behind. */
  public long cutStreams() {
    return cut.get();
  }

  /** The stream starts after the call's last event, or from now, and ends with its token. */
  Reply open(HttpCall call, MessageStore store, Selection selection) {
    String header = call.header(RESUME_HEADER);
    String lastId = header == null || header.isEmpty() ? null : header;
    if (lastId != null && !MessageFollower.mayBePosition(lastId)) {
      throw unknownId();
    }
    FeedToken token = call.token();
    Instant expires = token == null ? null : token.expires();
    long bytes = selectionBytes(call, selection);
    return Reply.stream(
        "text/event-stream",
        response -> new EventStream(response, store, selection, bytes).start(lastId, expires));
  }

  private static long selectionBytes(HttpCall call, Selection selection) {
    long characters =
        Stream.of("filter", "where", "match", "q", "value", "id")
            .flatMap(name -> call.queries(name).stream())
            .mapToLong(String::length)
            .sum();
    long names = (long) selection.feeds().size() + selection.patterns().size();
    FeedToken token = call.token();
    if (token != null) {
      // The stream keeps all the feeds of its token, and the paths of its fields.
      List<String> paths = token.fields().written();
      names = token.feeds().size() + (paths == null ? 0L : paths.size());
    }
    return NAME_BYTES * names + CONDITION_BYTES * characters;
  }

  /** It asks for no room in the shared memory, so that no slow download shuts a stream out. */
  private synchronized boolean tryAdmit(long bytes) {
    boolean admitted = memory.held() < MAX_BYTES;
    memory.add(admitted ? bytes : 0);
    return admitted;
  }

  private static HttpError unknownId() {
    return new HttpError(400, RESUME_HEADER + ": is not the id of an event of this stream");
  }

  /** One client's stream. */
  private final class EventStream implements MessageSubscriber, OpenResponse.Content {
    private final OpenResponse response;
    private final MessageStore store;
    private final Selection selection;
    private final EventQueues.Queue queue;
    private final long bytes;

    EventStream(
        OpenResponse response, MessageStore store, Selection selection, long selectionBytes) {
      bytes = STREAM_BYTES + 2L * response.requestSize() + selectionBytes;
      this.response = response;
      this.store = store;
      this.selection = selection;
      queue =
          queues.newQueue(
              () -> {
                cut.incrementAndGet();
                response.cut();
              });
    }

    void start(@Nullable String lastId, @Nullable Instant expires) {
      if (!tryAdmit(bytes)) {
        response.end(
            new HttpError(503, "this relay has no room for another live stream; try again"));
        return;
      }
      open.incrementAndGet();
      response.setContent(this);
      messages.subscribe(store, this, lastId);
      if (expires != null) {
        response.endAfter(
            Duration.between(Instant.now(), expires),
            new HttpError(401, "the token expired at " + expires));
      }
    }

    @Override
    public Selection selection() {
      return selection;
    }

    /**
     * A position covers all the messages, so each but the last carries the position before them. A
     * client that is cut off among them then gets them all again.
     */
    @Override
    public void deliver(String before, List<byte[]> documents, String after) {
      List<byte[]> parts = new ArrayList<>();
      if (documents.isEmpty()) {
        parts.add(("id: " + after + "\n\n").getBytes(UTF_8));
      } else {
        byte[] notLast = eventStart(before);
        for (int i = 0; i < documents.size(); i++) {
          parts.add(i < documents.size() - 1 ? notLast : eventStart(after));
          parts.add(documents.get(i));
          parts.add(EVENT_END);
        }
      }
      queue.add(parts);
      response.flush();
    }

    private static byte[] eventStart(String id) {
      return ("id: " + id + "\ndata: ").getBytes(UTF_8);
    }

    @Override
    public boolean isIdle() {
      return queue.isEmpty();
    }

    @Override
    public void fail(RuntimeException cause) {
      response.end(cause instanceof CouchException e && e.status() == 400 ? unknownId() : cause);
    }

    @Override
    public @Nullable ByteBuffer next() {
      return queue.next();
    }

    @Override
    public void closed() {
      messages.unsubscribe(store, this);
      queue.close();
      memory.release(bytes);
      open.decrementAndGet();
    }
  }
}

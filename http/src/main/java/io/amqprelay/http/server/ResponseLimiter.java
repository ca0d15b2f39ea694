package io.amqprelay.http.server;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Bounds the memory of all responses that hold documents; a process has one. A few are read at a
 * time. Only large ones count against the memory limit until their clients have them, so a slow
 * client delays no small response. Thread-safe.
 */
public final class ResponseLimiter {
  private static final int SMALL_BYTES = 128 << 10;
  private static final int READERS = 3;
  private static final String BUSY = "too many large or slow answers are under way; try again";

  private final Semaphore readers = new Semaphore(READERS, true);
  private final Semaphore replays = new Semaphore(READERS - 1, true);
  private final Map<Lane, Semaphore> lanes =
      Map.of(
          Lane.READ,
          readers,
          Lane.SEARCH,
          new Semaphore(2, true),
          Lane.COUNT,
          new Semaphore(2, true),
          Lane.SEND,
          new Semaphore(3, true),
          Lane.EXPORT,
          new Semaphore(1, true));
  private final MemoryLimiter memory;

  /**
   * Each kind of work has permits of its own, so that a long search or count delays no feed's page.
   */
  public enum Lane {
    READ,
    SEARCH,
    COUNT,
    SEND,
    EXPORT
  }

  public ResponseLimiter(MemoryLimiter memory) {
    this.memory = memory;
  }

  /** Work that holds documents while it runs. */
  public interface Read<T> {
    T run() throws InterruptedException;
  }

  /** For documents that are not sent to the client. */
  public <T> T read(Read<T> read) throws InterruptedException {
    return holding(readers, read);
  }

  /**
   * For the documents of a replay. A replay may wait for the broker, so one reader stays free for
   * queries.
   */
  public <T> T replay(Read<T> replay) throws InterruptedException {
    return holding(replays, () -> read(replay));
  }

  public <T> T hold(Lane lane, Read<T> work) throws InterruptedException {
    return holding(requireNonNull(lanes.get(lane)), work);
  }

  /** Reads a response, or the next part of one, and sends it. */
  public void send(Supplier<byte[]> read, OutputStream out)
      throws IOException, InterruptedException {
    send(Lane.READ, read, out);
  }

  public void send(Lane lane, Supplier<byte[]> read, OutputStream out)
      throws IOException, InterruptedException {
    MemoryLimiter.Account account = memory.newAccount();
    byte[] response = hold(lane, () -> charge(account, read.get()));
    try {
      out.write(response);
      out.flush();
    } finally {
      account.release(account.held());
    }
  }

  private static byte[] charge(MemoryLimiter.Account account, byte[] response) {
    if (response.length > SMALL_BYTES
        && !account.acquire(response.length, Deadline.in(Duration.ofSeconds(2)))) {
      throw new HttpError(503, BUSY);
    }
    return response;
  }

  private static <T> T holding(Semaphore permits, Read<T> read) throws InterruptedException {
    if (!permits.tryAcquire(30, TimeUnit.SECONDS)) {
      throw new HttpError(503, BUSY);
    }
    try {
      return read.run();
    } finally {
      permits.release();
    }
  }

  /** A reply whose JSON is made, and sent, within a lane's limit. */
  public Reply json(Lane lane, Supplier<? extends JsonNode> answer) {
    return new Reply(200, Reply.JSON, out -> send(lane, () -> Json.bytes(answer.get()), out));
  }
}

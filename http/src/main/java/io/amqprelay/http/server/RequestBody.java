package io.amqprelay.http.server;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryLimiter;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, read on first use by the request's thread. It holds its memory until closed.
 */
final class RequestBody implements AutoCloseable {
  static final int MAX_BYTES = 16 << 20;

  /** A body up to this size never waits for memory: the limit on calls bounds their sum. */
  private static final int SMALL_BYTES = 64 << 10;

  private final HttpServletRequest request;
  private final MemoryLimiter.Account memory;
  private byte @Nullable [] bytes;

  RequestBody(HttpServletRequest request, MemoryLimiter.Account memory) {
    this.request = request;
    this.memory = memory;
  }

  byte[] bytes(int limit) {
    checkSize(request.getContentLengthLong(), limit);
    try {
      if (bytes == null) {
        bytes = read(request.getInputStream(), limit);
      }
    } catch (IOException e) {
      throw new HttpError(400, "the body did not arrive whole");
    }
    checkSize(bytes.length, limit);
    return bytes;
  }

  private byte[] read(InputStream in, int limit) throws IOException {
    byte[] start = in.readNBytes(SMALL_BYTES);
    if (start.length < SMALL_BYTES) {
      return start;
    }
    int most = request.getContentLength() < 0 ? limit : request.getContentLength();
    if (!memory.acquire(most, Deadline.in(Duration.ofSeconds(10)))) {
      throw new HttpError(503, "too many large bodies are arriving at once; try again");
    }
    byte[] all = Arrays.copyOf(start, most);
    int length = start.length + in.readNBytes(all, start.length, most - start.length);
    checkSize(in.read() < 0 ? length : limit + 1L, limit);
    return length == most ? all : Arrays.copyOf(all, length);
  }

  static void checkSize(long size, int limit) {
    if (size > limit) {
      throw new HttpError(413, "the body is over the limit of " + (limit >> 20) + " MiB");
    }
  }

  @Override
  public void close() {
    memory.release(memory.held());
  }
}

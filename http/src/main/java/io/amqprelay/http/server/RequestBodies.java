package io.amqprelay.http.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Reads request bodies, and bounds both the size of one and the memory that all of them hold. */
final class RequestBodies {
  static final int MAX_BYTES = 16 << 20;
  static final int COMMAND_BYTES = 1 << 20;

  /** A body up to this size never waits for room: the number of calls bounds their sum. */
  private static final int SMALL_BYTES = 64 << 10;

  private static final int WAIT_SECONDS = 10;

  private final Semaphore room = new Semaphore(2 * MAX_BYTES, true);

  Body of(HttpServletRequest request) {
    return new Body(request);
  }

  /** Read on first use, by the call's thread. It holds its room until it is closed. */
  final class Body implements AutoCloseable {
    private final HttpServletRequest request;
    private byte @Nullable [] bytes;
    private int held;

    private Body(HttpServletRequest request) {
      this.request = request;
    }

    void checkDeclaredSize() {
      check(request.getContentLengthLong(), MAX_BYTES);
    }

    byte[] bytes() {
      return bytes(MAX_BYTES);
    }

    byte[] bytes(int limit) {
      check(request.getContentLengthLong(), limit);
      try {
        if (bytes == null) {
          bytes = read(request.getInputStream(), limit);
        }
      } catch (IOException e) {
        throw new HttpError(400, "the body did not arrive whole");
      }
      check(bytes.length, limit);
      return bytes;
    }

    private byte[] read(InputStream in, int limit) throws IOException {
      byte[] start = in.readNBytes(SMALL_BYTES);
      if (start.length < SMALL_BYTES) {
        return start;
      }
      int declared = request.getContentLength();
      int most = declared < 0 ? limit : declared;
      reserve(most);
      byte[] all = Arrays.copyOf(start, most);
      int length = start.length + in.readNBytes(all, start.length, most - start.length);
      if (in.read() >= 0) {
        check(limit + 1L, limit);
      }
      return length == most ? all : Arrays.copyOf(all, length);
    }

    private void reserve(int size) {
      try {
        if (room.tryAcquire(size, WAIT_SECONDS, SECONDS)) {
          held += size;
          return;
        }
      } catch (InterruptedException stopping) {
        Thread.currentThread().interrupt();
      }
      throw new HttpError(503, "too many large bodies are arriving at once; try again");
    }

    @Override
    public void close() {
      if (held > 0) {
        room.release(held);
      }
    }
  }

  private static void check(long size, int limit) {
    if (size > limit) {
      throw new HttpError(413, "the body is over the limit of " + (limit >> 20) + " MiB");
    }
  }
}

package io.amqprelay.http.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Bounds the memory of answers that hold documents. A few are read at a time, and the large ones
 * share some room until their clients have them, so a slow client holds up no small answer.
 * Thread-safe.
 */
public final class ResponseLimiter {
  private static final int SMALL_BYTES = 128 << 10;
  private static final int ROOM_BYTES = 24 << 20;
  private static final int WAIT_SECONDS = 30;

  private final Semaphore readers = new Semaphore(3, true);
  private final Semaphore room = new Semaphore(ROOM_BYTES, true);

  /** Work that holds documents while it runs. */
  public interface Reading {
    void run() throws InterruptedException;
  }

  /** For documents that no client is sent. */
  public void take(Reading reading) throws InterruptedException {
    acquire(readers, 1, WAIT_SECONDS);
    try {
      reading.run();
    } finally {
      readers.release();
    }
  }

  /** Reads an answer, or the next part of one, and sends it. */
  public void send(Supplier<byte[]> read, OutputStream out)
      throws IOException, InterruptedException {
    byte[] answer;
    int held;
    acquire(readers, 1, WAIT_SECONDS);
    try {
      answer = read.get();
      held = answer.length <= SMALL_BYTES ? 0 : Math.min(answer.length, ROOM_BYTES);
      if (held > 0) {
        acquire(room, held, 2);
      }
    } finally {
      readers.release();
    }
    try {
      out.write(answer);
      out.flush();
    } finally {
      room.release(held);
    }
  }

  private static void acquire(Semaphore from, int amount, int seconds) throws InterruptedException {
    if (!from.tryAcquire(amount, seconds, SECONDS)) {
      throw new HttpError(503, "too many large or slow answers are under way; try again");
    }
  }
}

package io.amqprelay.gateways.api;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.gateways.http.HttpError;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Bounds the memory of answers that hold documents. A few are read at a time, and the large ones
 * share some room until their clients have them, so a slow client holds up no small answer.
 * Thread-safe.
 */
final class Turns {
  private static final int SMALL_BYTES = 128 << 10;
  private static final int ROOM_BYTES = 24 << 20;

  private final Semaphore readers = new Semaphore(3, true);
  private final Semaphore room = new Semaphore(ROOM_BYTES, true);

  void send(Supplier<byte[]> read, OutputStream out) throws IOException, InterruptedException {
    byte[] answer;
    int held;
    take(readers, 1, 30);
    try {
      answer = read.get();
      held = answer.length <= SMALL_BYTES ? 0 : Math.min(answer.length, ROOM_BYTES);
      if (held > 0) {
        take(room, held, 2);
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

  private static void take(Semaphore from, int amount, int seconds) throws InterruptedException {
    if (!from.tryAcquire(amount, seconds, SECONDS)) {
      throw new HttpError(503, "too many large or slow answers are under way; try again");
    }
  }
}

package io.amqprelay.harness;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes what is still open when the JVM ends, newest first, so that no process outlives it. */
final class AtExit {
  private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(AtExit::closeAll));
  }

  private AtExit() {}

  static void close(AutoCloseable resource) {
    OPEN.push(resource);
  }

  static void forget(AutoCloseable resource) {
    OPEN.remove(resource);
  }

  private static void closeAll() {
    for (var resource = OPEN.poll(); resource != null; resource = OPEN.poll()) {
      try {
        resource.close();
      } catch (Exception | AssertionError e) {
        System.err.println("could not close " + resource + ": " + e);
      }
    }
  }
}

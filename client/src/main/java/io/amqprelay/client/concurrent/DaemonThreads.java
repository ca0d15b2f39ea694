package io.amqprelay.client.concurrent;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Threads that do not keep the JVM alive: stopping is the relay's own job. */
public final class DaemonThreads {
  private DaemonThreads() {}

  public static Thread start(String name, Runnable work) {
    Thread thread = create(name, work);
    thread.start();
    return thread;
  }

  /** A pool that grows as needed, and shrinks when idle. */
  public static ExecutorService pool(String name) {
    return Executors.newCachedThreadPool(work -> create(name, work));
  }

  /** A pool of a fixed size, where further tasks wait. */
  public static ExecutorService pool(String name, int threads) {
    return Executors.newFixedThreadPool(threads, work -> create(name, work));
  }

  public static Thread create(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}

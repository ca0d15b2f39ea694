package io.amqprelay.proxy;

/** Holds threads back while at least one fault has shut it. Thread-safe. */
final class Gate {
  private int faults;

  synchronized Fault shut() {
    faults++;
    return this::release;
  }

  synchronized void pass() throws InterruptedException {
    while (faults > 0) {
      wait();
    }
  }

  private synchronized void release() {
    faults--;
    notifyAll();
  }
}

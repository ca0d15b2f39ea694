package io.amqprelay.harness.proxy;

/** Blocks threads while at least one fault has paused it. Thread-safe. */
final class PauseSwitch {
  private int faults;

  synchronized Fault pause() {
    faults++;
    return this::release;
  }

  synchronized void awaitResume() throws InterruptedException {
    while (faults > 0) {
      wait();
    }
  }

  private synchronized void release() {
    faults--;
    notifyAll();
  }
}

package io.amqprelay.harness.proxy;

/** A fault that lasts until it is closed. Use it in try-with-resources. */
public interface Fault extends AutoCloseable {
  /** Ends the fault. */
  @Override
  void close();
}

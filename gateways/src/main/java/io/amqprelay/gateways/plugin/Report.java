package io.amqprelay.gateways.plugin;

/**
 * What {@code status}, the metrics and the web page show of a gateway. Every method is cheap, and
 * safe on any thread. A reason is one line, and must hold no secret.
 */
public interface Report {
  /** Adds to the number of clients: 1 when one connects, -1 when it leaves. */
  void clients(int change);

  /**
   * Adds to a counter of the gateway's own, such as {@code skipped}. The relay itself counts {@code
   * published}, {@code delivered}, {@code dropped}, {@code retried} and {@code rejected}.
   *
   * @param name lower-case letters and underscores, from a small fixed set
   */
  void count(String name, long amount);

  /**
   * Something is wrong that the gateway recovers from by itself, such as a connection that is down.
   */
  void waiting(String reason);

  /** Where it listens, or what it connects to, such as {@code 127.0.0.1:7000}. */
  default void address(String address) {}

  /** Ends {@link #waiting}. */
  void running();

  /** The gateway cannot go on. The relay closes it, and starts it again with backoff. */
  void failed(String reason);
}

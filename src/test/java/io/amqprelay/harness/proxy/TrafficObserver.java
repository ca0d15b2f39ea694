package io.amqprelay.harness.proxy;

/**
 * Sees one connection's bytes just before a {@link TcpProxy} passes them on. Each direction calls
 * from a thread of its own, and reuses its array.
 */
public interface TrafficObserver {
  default void toServer(byte[] bytes, int length) {}

  default void toClient(byte[] bytes, int length) {}

  /** May come more than once. */
  default void closed() {}
}

package io.amqprelay.gateways.plugin;

import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * One protocol, in and out. It is found with {@link java.util.ServiceLoader}, so it needs a public
 * constructor without parameters, which should do and load nothing: every gateway is constructed,
 * and only those that the config document names are started.
 */
public interface Gateway {
  /**
   * Its key under {@code gateways} in the config document: lower-case letters, digits and hyphens.
   * Its settings and durable subscribers are filed under this name.
   */
  String name();

  /** Whether it runs on the leader alone, and moves when another relay becomes the leader. */
  default boolean leadOnly() {
    return false;
  }

  /**
   * Starts the gateway, on a thread that may block. When the options change, the running one is
   * closed and this is called again, with a new handle.
   *
   * <p>If it throws, it must leave nothing open. The gateway is then reported as failed, with the
   * exception's message, and is started again with backoff. If it takes over 10 seconds, it is
   * reported as failed and its thread is interrupted.
   *
   * @param options the gateway's object in the config document; the gateway's own copy
   */
  Running start(ObjectNode options, Handle relay) throws Exception;
}

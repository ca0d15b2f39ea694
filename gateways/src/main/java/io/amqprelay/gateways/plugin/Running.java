package io.amqprelay.gateways.plugin;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** A gateway that has started. One without durable subscribers can be a lambda that closes it. */
@FunctionalInterface
public interface Running {
  /**
   * Frees its ports, connections and threads. It is called once, on a thread that may block, and is
   * interrupted after 10 seconds. The relay then drops its connected subscribers by itself.
   */
  void close() throws Exception;

  /**
   * Tries to hand a message to one of its {@linkplain KeptSubscribers durable subscribers}. It is
   * called on the gateway's thread and must not block. Several deliveries to one subscriber may be
   * under way at once.
   *
   * <p>An exception, a failed stage, or a stage that takes over a minute counts as {@link
   * Outcome#retry}.
   */
  default CompletionStage<Outcome> deliver(Delivery delivery) {
    return CompletableFuture.completedFuture(
        Outcome.retry("the gateway does not deliver to durable subscribers"));
  }
}

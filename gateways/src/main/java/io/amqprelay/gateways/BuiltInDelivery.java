package io.amqprelay.gateways;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.gateways.plugin.Delivery;
import org.jspecify.annotations.Nullable;

/** What the built-in gateways know beyond the plugin interface. Every {@link Delivery} is one. */
public interface BuiltInDelivery extends Delivery {
  /** Whether an earlier attempt failed, so that the subscriber is known to want the message. */
  boolean isRetry();

  /**
   * The message's stored document, without its body. Null for a retry, and for a message whose
   * properties were too large to wait in the broker with it.
   */
  @Nullable JsonNode envelope();
}

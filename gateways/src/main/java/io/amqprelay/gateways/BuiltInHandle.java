package io.amqprelay.gateways;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import java.util.concurrent.CompletableFuture;

/** What the built-in gateways get beyond the plugin interface. Every {@link Handle} is one. */
public interface BuiltInHandle extends Handle {
  /** An account in the process's limiter for the budget. It is closed with the gateway. */
  Account newAccount(MemoryBudget budget);

  /**
   * Like {@link #publish}, but never refused for lack of memory, since the sender could not be
   * asked to repeat it. The caller must read no more from that sender until {@link #room}
   * completes.
   */
  CompletableFuture<Void> publishReceived(Message message);

  /** Replays the event of a stored document, whose fields a subscription's {@code where} sees. */
  CompletableFuture<Void> replay(Message message, JsonNode stored);

  /** Asks both servers, and waits for them. Not for the gateway's own thread. */
  DeliveryProgress deliveryProgress();
}

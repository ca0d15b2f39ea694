package io.amqprelay.gateways.plugin;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A gateway's durable subscriptions, which outlive the relay. Each is a document in the config
 * database and a durable queue, which fills while no relay runs. All relays that run the gateway
 * share its deliveries, through {@link Running#deliver}: at least once, in no promised order. One
 * subscriber never holds up another.
 *
 * <p>The rules of {@link Handle} on threads and topics hold here. The futures fail, rather than
 * wait, when a server is away.
 */
public interface KeptSubscribers {
  /**
   * Subscribes, or replaces the data of the same topic and id and keeps what waits for it. When the
   * future completes, the subscription is saved and in force.
   *
   * @param id 1 to 255 bytes
   * @param data the gateway's own, such as an address; stored as it is
   */
  CompletableFuture<Void> subscribe(String topic, String id, JsonNode data);

  /** Ends a subscription and drops what waits for it. The result says whether there was one. */
  CompletableFuture<Boolean> unsubscribe(String topic, String id);

  /** Ends every subscription to a topic. The result is how many there were. */
  CompletableFuture<Integer> unsubscribeAll(String topic);

  /** All of them, as CouchDB has them now. */
  CompletableFuture<List<Subscription>> list();

  /**
   * Delivers a message to those now subscribed to its topic, under new delivery ids. It is not
   * stored, and nobody else gets it. The future behaves like that of {@link Handle#publish}.
   *
   * @param received what {@link Delivery#received} is to say
   */
  CompletableFuture<Void> replay(Message message, Instant received);
}

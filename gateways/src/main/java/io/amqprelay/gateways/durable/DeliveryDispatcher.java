package io.amqprelay.gateways.durable;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayCounters;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.Outcome;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.publish.EventPublisher;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/**
 * Hands messages to a gateway for its durable subscriptions, and acts on the outcomes. Thread-safe.
 */
public record DeliveryDispatcher(
    GatewayContext gateway,
    Running plugin,
    EventPublisher publisher,
    DurableSubscriptions subscriptions) {
  private static final Duration ATTEMPT_TIMEOUT = Duration.ofMinutes(1);

  /**
   * How long the thread that reads the broker's socket waits for the publisher's backlog to shrink.
   * After that the publisher takes the message or refuses it, and a refused one stays in its queue.
   */
  private static final Duration ROOM_TIMEOUT = Duration.ofSeconds(10);

  /** Messages up to this size need no memory account: the prefetch bounds what they take. */
  private static final long SMALL_BYTES = 16 << 10;

  /**
   * Completes once the message may be acked: it was delivered, waits in the broker again, or is in
   * the rejected database. The call waits for the broker at most, and never for a subscriber.
   */
  CompletableFuture<Void> dispatch(PendingDelivery delivery, Account memory) {
    Instant now = Instant.now();
    if (delivery.subscription().disabled()) {
      return settle(delivery, Outcome.skipped());
    } else if (AmqpConnection.skippedBytes(delivery.properties()) > 0) {
      return reject(delivery, AmqpEvents.TOO_LARGE + ", and is in its feed only");
    }
    long bytes = delivery.heapBytes() > SMALL_BYTES ? delivery.heapBytes() : 0;
    if (delivery.retryState().due().isAfter(now) || (bytes > 0 && !memory.tryAcquire(bytes))) {
      publisher.room().completeOnTimeout(null, ROOM_TIMEOUT.toSeconds(), SECONDS).join();
      return postpone(delivery, delivery.retryState(), now);
    }
    return CompletableFuture.completedFuture(delivery)
        .thenComposeAsync(plugin::deliver, gateway.thread())
        .orTimeout(ATTEMPT_TIMEOUT.toSeconds(), SECONDS)
        .exceptionally(
            failure -> Outcome.retry("the gateway failed: " + GatewayErrors.reason(failure)))
        .thenCompose(outcome -> settle(delivery, outcome))
        .whenComplete((settled, failure) -> memory.release(bytes));
  }

  private CompletableFuture<Void> settle(PendingDelivery delivery, Outcome outcome) {
    if (outcome instanceof Outcome.Retry retry) {
      Instant now = Instant.now();
      String reason = GatewayErrors.oneLine(retry.reason());
      RetryState next = delivery.retryState().failed(retry.atLeast(), now);
      if (next == null) {
        return reject(delivery, "gave up after " + RetryState.GIVE_UP.toHours() + " h: " + reason);
      }
      subscriptions.recordFailure(delivery.subscription(), reason, now);
      gateway.counters().add(GatewayCounters.RETRIED, 1);
      return publisher.room().thenCompose(room -> postpone(delivery, next, now));
    } else if (outcome instanceof Outcome.Reject reject) {
      return reject(delivery, GatewayErrors.oneLine(reject.reason()));
    } else if (outcome instanceof Outcome.Disable disable) {
      return subscriptions
          .disable(delivery.subscription(), GatewayErrors.oneLine(disable.reason()))
          .thenCompose(saved -> settle(delivery, Outcome.skipped()));
    }
    if (requireNonNull(outcome) instanceof Outcome.Skipped) {
      gateway.counters().add("skipped", 1);
    } else {
      gateway.counters().add(GatewayCounters.DELIVERED, 1);
      subscriptions.recordSuccess(delivery.subscription(), Instant.now());
    }
    return CompletableFuture.completedFuture(null);
  }

  private CompletableFuture<Void> postpone(
      PendingDelivery delivery, RetryState retryState, Instant now) {
    return publisher.send(
        SubscriptionQueues.WAIT,
        SubscriptionQueues.key(retryState.nextWait(now), delivery.subscription().token()),
        EventOrigin.addTo(
            retryState.addTo(delivery.gatewayProperties()),
            retryState.failures() == 0 ? delivery.origin() : null),
        delivery.body(),
        true);
  }

  private CompletableFuture<Void> reject(PendingDelivery delivery, String reason) {
    subscriptions.recordFailure(delivery.subscription(), reason, Instant.now());
    return subscriptions
        .reject(delivery, reason)
        .thenRun(() -> gateway.counters().add(GatewayCounters.REJECTED, 1));
  }
}

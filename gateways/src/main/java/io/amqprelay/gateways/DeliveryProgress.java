package io.amqprelay.gateways;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a gateway's durable subscriptions have got. The counts leave out what a relay is
 * delivering at the moment.
 *
 * @param delayed the messages that wait for a retry. All subscriptions of all gateways share the
 *     delay queues, so the broker cannot count them for one.
 */
public record DeliveryProgress(List<OfSubscription> subscriptions, long delayed) {
  /**
   * One subscription's progress.
   *
   * @param queued the messages in its own queues
   * @param lastSuccess null if none is known
   */
  public record OfSubscription(
      String topic, String id, long queued, @Nullable Instant lastSuccess) {}
}

package io.amqprelay.relay.write;

/** The hold on a delivery while it is being stored. Any thread may call it. */
public interface AckHandle {
  /** Whether the delivery can no longer be acked. */
  boolean abandoned();

  /** Called once. */
  void settle(DeliveryOutcome outcome);

  /** Acks what is settled. Called after a whole batch is, so that one ack covers it. */
  void acknowledge();
}

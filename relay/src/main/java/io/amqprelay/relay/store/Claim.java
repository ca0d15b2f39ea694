package io.amqprelay.relay.store;

/** The hold on a delivery while it is being stored. Any thread may call it. */
public interface Claim {
  /** Whether the delivery can no longer be acked. */
  boolean abandoned();

  /** Called once. */
  void settle(Outcome outcome);

  /** Acks what is settled. Called after a whole batch is, so that one ack covers it. */
  void acknowledge();
}

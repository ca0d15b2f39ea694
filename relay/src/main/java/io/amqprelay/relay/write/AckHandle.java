package io.amqprelay.relay.write;

/**
 * One unacked delivery. It ends by one call of either {@link #complete} or {@link #giveBack}. Any
 * thread may call it.
 */
public interface AckHandle {
  /** False once the delivery's channel is closed, or is about to close and give it back. */
  boolean canBeAcked();

  /** Whether the message is redelivered, or from a stream, which can be read again. */
  default boolean mayBeRepeat() {
    return false;
  }

  /** Lets the next {@link #sendAcks} ack the delivery. */
  void complete(DeliveryOutcome outcome);

  /** Leaves the delivery unacked and stops its consumer, so the broker will deliver it again. */
  void giveBack();

  /** Acks the channel's completed deliveries. Called after a batch, so one ack covers all of it. */
  void sendAcks();

  /**
   * Says that this delivery may wait for long, so that those behind it are acked without it. Left
   * unacked, they would come again when the broker's consumer timeout closes the channel.
   */
  void mayWaitLong();
}

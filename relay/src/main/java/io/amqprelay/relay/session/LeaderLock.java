package io.amqprelay.relay.session;

import io.amqprelay.client.concurrent.Deadline;

/**
 * The lock that {@link LeaderElection} contends for, as seen through one connection. The last relay
 * to become a consumer of the lock holds it. The election's thread calls every method; any thread
 * may call {@link #isConnected} and {@link #close}.
 */
interface LeaderLock extends AutoCloseable {
  /** Makes the lock if it is missing. Call this first. */
  void declare();

  /** How many consumers the lock has; also 0 if the broker is slow to count them. */
  int consumers();

  /** Joins {@code silent} consumers, and leaves again if another relay has joined them too. */
  boolean tryAcquire(int silent);

  /**
   * Changes the count of consumers, which shows the followers that the holder is alive.
   *
   * @return whether the broker then counts this relay's consumers, and none of a successor
   */
  boolean pulse();

  /**
   * The leader's {@link #pulse}, which also notices a takeover during a long pause.
   *
   * @param silent when a follower may take the lock for want of this pulse
   */
  boolean renew(Deadline silent);

  /** Whether the hold has ended, as when somebody deletes the lock. */
  boolean isLost();

  /**
   * Whether the broker has closed the connection of every earlier leader. False while an earlier
   * leader's node is down or cut off.
   */
  boolean earlierLeadersAreGone();

  /** Makes this relay count in its successors' {@link #earlierLeadersAreGone}. */
  void announce();

  boolean isConnected();

  /** Closes the connection, which frees the lock. */
  @Override
  void close();
}

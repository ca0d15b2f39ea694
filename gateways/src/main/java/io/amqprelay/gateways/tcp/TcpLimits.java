package io.amqprelay.gateways.tcp;

import java.time.Duration;

/**
 * What one gateway's clients may take.
 *
 * @param subscriptionsEach of one connection
 * @param subscriptions of all connections together
 * @param topics different ones, each of which costs a binding on the broker
 * @param behindEach bytes that wait to be written to one connection
 * @param behind the same for all together, a shared frame counted once
 * @param largeFrames bytes for the large frames that are being read
 * @param unfinished how long a frame may take to arrive
 * @param unfinishedInTurn the same for a large frame, while others wait for their turn
 */
record TcpLimits(
    int connections,
    int subscriptionsEach,
    int subscriptions,
    int topics,
    int behindEach,
    int behind,
    int largeFrames,
    Duration unfinished,
    Duration unfinishedInTurn) {
  static final int MIB = 1 << 20;

  static final TcpLimits STATED =
      new TcpLimits(
          4_096,
          1_000,
          100_000,
          10_000,
          8 * MIB,
          32 * MIB,
          16 * MIB,
          Duration.ofSeconds(30),
          Duration.ofSeconds(5));
}

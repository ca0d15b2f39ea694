package io.amqprelay.client.concurrent;

/**
 * How the heap is divided, in MiB. A process has one {@link MemoryLimiter} for each constant,
 * however many gateways run, so a relay holds the sum of the maxima at most, and the items that
 * were admitted last.
 */
public enum MemoryBudget {
  /**
   * Large request bodies, and large responses until their clients have them. Open live streams use
   * up the shared bytes too, and have a higher limit of their own.
   */
  HTTP(36, 4, 40),

  /** Events that the clients of live streams have not taken yet. */
  HTTP_STREAM_EVENTS(8, 0, 8),

  /** Events that gateways have published and the broker has not confirmed. */
  GATEWAY_PUBLISHES(16, 4, 20),

  /** Events on their way from the broker to gateways' connected subscribers. */
  LIVE_DELIVERIES(16, 4, 24),

  /** Large events being delivered to durable subscriptions, which get their reserve and no more. */
  DURABLE_DELIVERIES(0, 2, 20),

  /** Off the heap: large frames that the TCP gateways are reading. */
  TCP_INPUT(16, 1, 32),

  /** Off the heap: frames that wait to be written to the TCP gateways' clients. */
  TCP_OUTPUT(32, 12, 64),

  /** Messages on their way from the broker to CouchDB. */
  WRITES(28, 2, 46),

  /** Messages on their way to the rejected database. */
  REJECTED_WRITES(2, 1, 18);

  private final int shared;
  private final int reserve;
  private final int max;

  MemoryBudget(int shared, int reserve, int max) {
    this.shared = shared;
    this.reserve = reserve;
    this.max = max;
  }

  /** What the accounts may take, first come first served. */
  public long sharedBytes() {
    return (long) shared << 20;
  }

  /** What an account may hold when others have used up the shared bytes. */
  public long reserveBytes() {
    return (long) reserve << 20;
  }

  /** The bound on all accounts together, reserves included. */
  public long maxBytes() {
    return (long) max << 20;
  }
}

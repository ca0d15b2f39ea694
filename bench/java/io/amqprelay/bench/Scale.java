package io.amqprelay.bench;

/** How much of its stated size a measurement runs at. */
record Scale(double factor, boolean warmUp) {
  private static final int LARGEST_WARM_UP = 12_000;

  /** A count of messages to time. A warm-up takes a fifth. */
  int timed(int count) {
    return warmUp ? Math.max(1, Math.min(of(count) / 5, LARGEST_WARM_UP)) : of(count);
  }

  int of(int count) {
    return (int) Math.ceil(count * factor);
  }
}

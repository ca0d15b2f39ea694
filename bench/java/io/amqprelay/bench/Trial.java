package io.amqprelay.bench;

/**
 * A measurement and how often to take it. Rows that name the same trial share its figures.
 *
 * @param group the trials of a group take turns, on one {@link BenchRelay}
 */
record Trial(String group, String name, int rounds, Measurement measurement) {
  /** One of the figures that a trial's measurement returns. */
  record Figure(Trial trial, String name, String unit) {
    String format(double value) {
      return (value >= 100 ? "%,.0f %s" : value >= 10 ? "%.1f %s" : "%.2f %s")
          .formatted(value, unit);
    }
  }

  static final String RATE = "rate";

  Figure rate() {
    return figure(RATE, "/s");
  }

  Figure figure(String figure, String unit) {
    return new Figure(this, figure, unit);
  }
}

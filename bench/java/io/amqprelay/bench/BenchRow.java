package io.amqprelay.bench;

import io.amqprelay.bench.Trial.Figure;
import java.util.function.DoublePredicate;
import java.util.stream.Stream;

/**
 * A line of the table: a figure of the relay's, and the figure that it is set beside.
 *
 * @param name what {@code --only} calls it; lines that belong together share one
 */
record BenchRow(
    String name, String title, Figure relay, String peer, Figure beside, Target target) {
  /** A test of the ratio of the relay's figure to the other. */
  record Target(String text, DoublePredicate met) {
    static final Target NONE = new Target("", ratio -> true);

    static Target atLeast(double least) {
      return new Target("at least " + least, ratio -> ratio >= least);
    }

    static Target atMost(double most) {
      return new Target("at most " + most, ratio -> ratio <= most);
    }
  }

  Stream<Trial> trials() {
    return Stream.of(beside, relay).map(Figure::trial);
  }
}

package io.amqprelay.bench;

import java.util.Map;

/** Something to time. It leaves no queue, listener or background work to tax the next one. */
interface Measurement extends AutoCloseable {
  /** Measures once, and returns each figure under its name. */
  Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception;

  /** Frees what it kept between rounds. */
  @Override
  default void close() {}
}

package io.amqprelay.relay.write;

import io.amqprelay.store.Appender;
import java.time.Duration;

/** Hears of what an operator may want to measure. Called from any thread, and must not block. */
public interface RelayObserver extends Appender.Observer {
  RelayObserver NONE = new RelayObserver() {};

  @Override
  default void wrote(int documents, Duration latency) {}

  /** A write failed, and will be tried again. */
  default void retried() {}

  /** A session with the broker replaced one that was lost. */
  default void reconnected() {}
}

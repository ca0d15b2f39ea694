package io.amqprelay.http.metrics;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.relay.Relay;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the rejected messages for a scrape, which a slow CouchDB must not hold up. Thread-safe.
 */
final class RejectedCounter {
  private static final Logger log = LoggerFactory.getLogger(RejectedCounter.class);

  private final Relay relay;
  private CompletableFuture<OptionalLong> latest = completedFuture(OptionalLong.empty());

  RejectedCounter(Relay relay) {
    this.relay = relay;
  }

  /** Empty if CouchDB does not tell within a second. */
  OptionalLong count() {
    return ask().copy().completeOnTimeout(OptionalLong.empty(), 1, SECONDS).join();
  }

  /** Scrapes share a request that is under way. */
  private synchronized CompletableFuture<OptionalLong> ask() {
    if (latest.isDone()) {
      latest =
          CompletableFuture.supplyAsync(
              this::read, work -> DaemonThreads.start("count-rejected", work));
    }
    return latest;
  }

  private OptionalLong read() {
    Config config = relay.config();
    try {
      return config == null
          ? OptionalLong.empty()
          : OptionalLong.of(relay.installation().rejected(config).count());
    } catch (ServerException e) {
      log.debug("the rejected messages are not counted, so their series is absent", e);
      return OptionalLong.empty();
    }
  }
}

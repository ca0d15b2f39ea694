package io.amqprelay.http.metrics;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.relay.Relay;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts the rejected messages for a scrape, which a slow CouchDB must not hold up. Thread-safe.
 */
final class RejectedCounter {
  private static final Logger log = LoggerFactory.getLogger(RejectedCounter.class);

  private final Relay relay;
  private final SharedRead<OptionalLong> shared = new SharedRead<>("count-rejected", this::read);

  RejectedCounter(Relay relay) {
    this.relay = relay;
  }

  /** Empty if CouchDB does not tell within a second. */
  OptionalLong count() {
    return shared.get(OptionalLong.empty());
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

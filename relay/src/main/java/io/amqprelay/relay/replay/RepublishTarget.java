package io.amqprelay.relay.replay;

import io.amqprelay.message.failure.Origin;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.io.IOException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where stored messages are sent.
 *
 * @param place null to send each to its origin
 */
public record RepublishTarget(@Nullable Place place) {
  public static final RepublishTarget ORIGIN = new RepublishTarget(null);

  /** One queue and no other, or an exchange. */
  public record Place(boolean isQueue, String name) {
    @Override
    public String toString() {
      return isQueue
          ? "the queue " + name
          : name.isEmpty() ? "the default exchange" : "the exchange " + name;
    }
  }

  /**
   * Reads the options {@code to-queue}, {@code to-exchange} and {@code to-origin}, of which one
   * must be given. An error spells them with {@code keyPrefix}.
   */
  public static RepublishTarget of(
      @Nullable String queue, @Nullable String exchange, boolean origin, String keyPrefix) {
    if (Stream.of(queue != null, exchange != null, origin).filter(given -> given).count() != 1) {
      throw new ConfigException(
          "give one of %1$sto-queue, %1$sto-exchange and %1$sto-origin".formatted(keyPrefix));
    } else if ("".equals(queue)) {
      throw new ConfigException(keyPrefix + "to-queue", "must name a queue");
    }
    return queue != null
        ? new RepublishTarget(new Place(true, Fields.checkName(queue, keyPrefix + "to-queue")))
        : exchange != null
            ? new RepublishTarget(
                new Place(false, Fields.checkName(exchange, keyPrefix + "to-exchange")))
            : ORIGIN;
  }

  /** Whether all messages go to the same place, so that none can be sent if that is missing. */
  boolean isOnePlace() {
    return place != null;
  }

  /** Throws if the message is to go to its origin, and that is not known. */
  Place placeFor(Origin origin) throws IOException {
    if (place != null) {
      return place;
    } else if (origin.queue() != null) {
      return new Place(true, origin.queue());
    } else if (origin.exchange() != null) {
      return new Place(false, origin.exchange());
    }
    throw new IOException("its origin is not known; name a queue to send it to");
  }

  @Override
  public String toString() {
    return place == null ? "their origins" : place.toString();
  }
}

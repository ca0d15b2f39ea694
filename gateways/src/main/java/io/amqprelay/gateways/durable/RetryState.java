package io.amqprelay.gateways.durable;

import static java.time.Instant.ofEpochMilli;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.gateways.AmqpEvents;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far a delivery to a durable subscription has come. It travels with the message, as headers.
 *
 * @param since when the attempts began
 * @param due no attempt is made before this
 */
record RetryState(String id, Instant received, Instant since, int failures, Instant due) {
  /** In seconds: the backoff's steps, and the only waits that the broker can make. */
  static final List<Integer> WAITS = List.of(1, 2, 4, 8, 16, 32, 64, 128, 256, 300);

  static final Duration GIVE_UP = Duration.ofHours(24);

  private static final String HEADER = "x-relay-";

  static RetryState first(String id, Instant received, Instant now) {
    return new RetryState(id, received, now, 0, Instant.EPOCH);
  }

  /** Null if the headers are not those of {@link #addTo}. */
  static @Nullable RetryState read(BasicProperties properties) {
    Map<String, Object> headers = requireNonNullElse(properties.getHeaders(), Map.of());
    String id = AmqpEvents.header(properties, HEADER + "id");
    return id != null
            && headers.get(HEADER + "received") instanceof Long received
            && headers.get(HEADER + "since") instanceof Long since
            && headers.get(HEADER + "failures") instanceof Integer failures
            && headers.get(HEADER + "due") instanceof Long due
        ? new RetryState(
            id, ofEpochMilli(received), ofEpochMilli(since), failures, ofEpochMilli(due))
        : null;
  }

  BasicProperties addTo(BasicProperties properties) {
    Map<String, Object> headers =
        new HashMap<>(requireNonNullElse(properties.getHeaders(), Map.of()));
    headers.put(HEADER + "id", id);
    headers.put(HEADER + "received", received.toEpochMilli());
    headers.put(HEADER + "since", since.toEpochMilli());
    headers.put(HEADER + "failures", failures);
    headers.put(HEADER + "due", due.toEpochMilli());
    return properties.builder().headers(headers).build();
  }

  /** After a failed attempt; null if that was the last. */
  @Nullable RetryState failed(Duration atLeast, Instant now) {
    Duration left = Duration.between(now, since.plus(GIVE_UP));
    if (left.isNegative() || left.isZero()) {
      return null;
    }
    Duration backoff = Duration.ofSeconds(WAITS.get(Math.min(failures, WAITS.size() - 1)));
    Duration wait = Collections.min(List.of(left, Collections.max(List.of(backoff, atLeast))));
    return new RetryState(id, received, since, failures + 1, now.plus(wait));
  }

  /**
   * The longest of {@link #WAITS} that does not overshoot by a second. A long delay is made of
   * several.
   */
  int nextWait(Instant now) {
    long seconds = Duration.between(now, due).plusMillis(999).toSeconds();
    return WAITS.stream().filter(wait -> wait <= seconds).reduce(WAITS.get(0), Math::max);
  }
}

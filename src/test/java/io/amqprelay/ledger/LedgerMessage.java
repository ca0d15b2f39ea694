package io.amqprelay.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;

/**
 * A queue's message number {@code n}. All of its content follows from these two, so a second copy
 * equals the first and a stored document can be checked against it.
 *
 * <p>Even numbers have a {@code message_id}, in each form that a relay might treat apart: a random
 * UUID, the same with a timestamp, and a UUIDv7.
 */
record LedgerMessage(String queue, int n) {
  private static final Instant FIRST = Instant.parse("2026-01-01T00:00:00Z");
  private static final String BODY_START = "{\"n\":";
  private static final int PERSISTENT = 2;

  static int numberIn(String body) {
    return Integer.parseInt(body, BODY_START.length(), body.length() - 1, 10);
  }

  static boolean hasId(int n) {
    return n % 2 == 0;
  }

  String body() {
    return BODY_START + n + "}";
  }

  /** The {@code message_id}, or null. */
  String id() {
    if (!hasId(n)) {
      return null;
    }
    UUID scattered = UUID.nameUUIDFromBytes((queue + n).getBytes(UTF_8));
    long version7 = sent().toEpochMilli() << 16 | 0x7000;
    return (n % 6 == 4 ? new UUID(version7, scattered.getLeastSignificantBits()) : scattered)
        .toString();
  }

  BasicProperties properties() {
    return new BasicProperties.Builder()
        .deliveryMode(PERSISTENT)
        .contentType("application/json")
        .messageId(id())
        .timestamp(n % 6 == 2 ? Date.from(sent()) : null)
        .build();
  }

  private Instant sent() {
    return FIRST.plusMillis(n);
  }
}

package io.amqprelay.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.document.Attachments;
import io.amqprelay.message.document.SentBody;
import io.amqprelay.message.document.StoredBody;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * A queue's message number {@code n}. All of its content follows from these two, so a second copy
 * equals the first and a stored document can be checked against it.
 *
 * <p>Even numbers have a {@code message_id}, in each form that a relay might treat apart: a random
 * UUID, the same with a timestamp, and a UUIDv7.
 */
record LedgerMessage(String queue, int n) {
  private static final Instant FIRST = Instant.parse("2026-01-01T00:00:00Z");

  /** Compact; as Python writes; and with spaces, a number and an escape that CouchDB changes. */
  private static final List<String> SPELLINGS =
      List.of(
          "{\"n\":%s}",
          "{\"n\": %s, \"by\": \"Zo\\u00eb\"}",
          "{\"n\":%s}",
          "{\"n\":\t%s,\r\n\"total\":19.90,\"at\":\"\\/\"}\n",
          "{\"n\":%s}");

  private static final Pattern NUMBER = Pattern.compile("[0-9]+");
  private static final int PERSISTENT = 2;

  static int numberIn(String body) {
    return Integer.parseInt(NUMBER.matcher(body).results().findFirst().orElseThrow().group());
  }

  static boolean hasId(int n) {
    return n % 2 == 0;
  }

  String body() {
    return SPELLINGS.get(Math.floorMod(n, SPELLINGS.size())).formatted(n);
  }

  /** Whether a stored document gives back the very bytes of this message's body. */
  boolean isBodyOf(JsonNode document) {
    SentBody sent = new StoredBody(document, Attachments.of(Map.of())).sent();
    return sent != null && Arrays.equals(sent.bytes(), body().getBytes(UTF_8));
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

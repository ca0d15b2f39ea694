package io.amqprelay.message.failure;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Fields;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a message was when it failed, and so where a retry sends it.
 *
 * @param queue null if only an exchange is known
 * @param exchange null if the queue is known, or nothing is
 * @param routingKey the one that it had there; null if that is not known
 */
public record Origin(
    @Nullable String queue, @Nullable String exchange, @Nullable String routingKey) {
  public static final Origin UNKNOWN = new Origin(null, null, null);

  private static final String COPIES = "amqp-relay.republish.";
  private static final Pattern OF_COPIES =
      Pattern.compile("(?s)" + Pattern.quote(COPIES) + "[0-9a-f]+\\.?(.*)");

  /**
   * The name of the exchange that leads one run's copies to one queue. The exchange is gone after
   * the run, and a copy that fails may name only the exchange, so the name ends with the queue's if
   * that fits.
   */
  public static String exchangeOfCopies(String run, String queue) {
    String unique = COPIES + new Digest().add(run).add(queue).hex(8);
    return isTooLong(unique + "." + queue) ? unique : unique + "." + queue;
  }

  /** The exchange that a message came through, or the queue that the relay sent it to as a copy. */
  static Origin through(String exchange, String routingKey) {
    Matcher copies = OF_COPIES.matcher(exchange);
    return copies.matches()
        ? ofQueue(copies.group(1), routingKey)
        : new Origin(null, exchange, routingKey);
  }

  public static Origin ofQueue(String queue, @Nullable String routingKey) {
    return queue.isEmpty() || isTooLong(queue) ? UNKNOWN : new Origin(queue, null, routingKey);
  }

  /** The default exchange leads only to the queue that the key names. */
  public static Origin ofExchange(String exchange, String routingKey) {
    return exchange.isEmpty()
        ? ofQueue(routingKey, routingKey)
        : isTooLong(exchange) || isTooLong(routingKey) ? UNKNOWN : through(exchange, routingKey);
  }

  /** A header may hold any text, and a name in AMQP may not. */
  private static boolean isTooLong(String name) {
    return name.getBytes(UTF_8).length > Fields.NAME_BYTES;
  }

  /** As groups, feeds and {@code --origin} name it. */
  public String name() {
    return queue != null ? queue : exchange != null ? exchange + "/" + routingKey : "unknown";
  }
}

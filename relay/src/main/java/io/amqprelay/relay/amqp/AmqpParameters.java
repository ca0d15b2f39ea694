package io.amqprelay.relay.amqp;

import io.amqprelay.message.json.ConfigException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the relay uses of an AMQP URL's query. The names and units are RabbitMQ's.
 *
 * @param heartbeatSeconds a silent connection is given up after two of these
 * @param caFile the authorities to trust, in place of {@code --ca-file}
 */
public record AmqpParameters(int heartbeatSeconds, int connectMillis, @Nullable Path caFile) {
  private static final String HEARTBEAT = "heartbeat";
  private static final String CONNECTION_TIMEOUT = "connection_timeout";
  private static final String CA_FILE = "cacertfile";
  public static final Set<String> NAMES = Set.of(HEARTBEAT, CONNECTION_TIMEOUT, CA_FILE);

  /** Throws a {@link ConfigException} that names a bad parameter. */
  static AmqpParameters read(Map<String, String> query) {
    if (query.containsKey("vhost")) {
      throw new ConfigException("--amqp", "write the virtual host as the path, not as ?vhost=");
    }
    String caFile = query.get(CA_FILE);
    return new AmqpParameters(
        number(query, HEARTBEAT, 5, 65_535),
        number(query, CONNECTION_TIMEOUT, 5_000, 3_600_000),
        caFile == null ? null : Path.of(caFile));
  }

  /** Zero, which means no limit, gets the default: a dead node would otherwise never be left. */
  private static int number(Map<String, String> query, String name, int usual, int most) {
    String text = query.getOrDefault(name, "0");
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) > most) {
      throw new ConfigException("--amqp", name + " must be a whole number up to " + most);
    }
    int number = Integer.parseInt(text);
    return number == 0 ? usual : number;
  }
}

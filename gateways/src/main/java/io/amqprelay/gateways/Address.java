package io.amqprelay.gateways;

import static io.amqprelay.config.HostAndPort.NO_PORT;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.HostAndPort;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A host and a port, as users write them. A missing host is the loopback address. */
public record Address(String host, int port) {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String EVERY_INTERFACE = "0.0.0.0";

  /**
   * Reads {@code [HOST:]PORT} from the command line, where port 0 takes any that is free.
   *
   * @throws ConfigException if the text has another form
   */
  public static Address parse(String text) {
    Address address = match(text, NO_PORT, "http");
    if (address == null || address.port == NO_PORT) {
      throw new ConfigException(
          "\"" + text + "\" is not [HOST:]PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080");
    }
    return address;
  }

  /** Reads {@code host:port}, or either alone, from a gateway's options. */
  public static Address read(Fields options, String key, int defaultPort) {
    JsonNode value = options.value(key);
    Address usual = new Address(LOOPBACK, defaultPort);
    if (value == null) {
      return usual;
    }
    Address address =
        value.isTextual() || (value.isInt() && value.intValue() > 0)
            ? match(value.asText(), defaultPort, "tcp")
            : null;
    if (address == null || address.port == 0) {
      throw options.error(key, "must be HOST:PORT, such as " + usual);
    }
    return address;
  }

  private static @Nullable Address match(String written, int defaultPort, String scheme) {
    String text = written.strip().replaceFirst("(?<=^|://)\\*(?=:|$)", EVERY_INTERFACE);
    HostAndPort parts = HostAndPort.parse(text.matches("\\d+") ? ":" + text : text, scheme);
    return parts == null
        ? null
        : new Address(parts.host().isEmpty() ? LOOPBACK : parts.host(), parts.portOr(defaultPort));
  }

  /** Looks the host up, which may block. */
  public InetSocketAddress resolve() {
    return new InetSocketAddress(host, port);
  }

  @Override
  public String toString() {
    return new HostAndPort(host, port).hostInUrl() + ":" + port;
  }
}

package io.amqprelay.gateways;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.config.json.Fields;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A host and a port, as users write them. A missing host is the loopback address. */
public record Address(String host, int port) {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Pattern FORM =
      Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w.-]*))(?::(\\d{1,5}))?");
  private static final int NO_PORT = -1;

  /**
   * Reads {@code [HOST:]PORT} from the command line, where port 0 takes any that is free.
   *
   * @throws ConfigException if the text has another form
   */
  public static Address parse(String text) {
    Address address = match(text, NO_PORT);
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
            ? match(value.asText(), defaultPort)
            : null;
    if (address == null || address.port == 0) {
      throw options.error(key, "must be HOST:PORT, such as " + usual);
    }
    return address;
  }

  private static @Nullable Address match(String written, int defaultPort) {
    String text = written.strip();
    Matcher parts = FORM.matcher(text.matches("\\d+") ? ":" + text : text);
    if (!parts.matches()) {
      return null;
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    int port = parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
    return port > 65_535 ? null : new Address(host.isEmpty() ? LOOPBACK : host, port);
  }

  /** Looks the host up, which may block. */
  public InetSocketAddress resolve() {
    return new InetSocketAddress(host, port);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}

package io.amqprelay.gateways.tcp;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Fields;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a port from a gateway's options. */
public record Address(String host, int port) {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Pattern FORM =
      Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w.-]*))(?::(\\d{1,5}))?");

  /** Reads {@code host:port}, or either alone. A missing host is the loopback address. */
  public static Address read(Fields options, String key, int defaultPort) {
    JsonNode value = options.value(key);
    if (value == null) {
      return new Address(LOOPBACK, defaultPort);
    }
    String text = value.asText().strip();
    Matcher parts = FORM.matcher(text.matches("\\d+") ? ":" + text : text);
    if ((value.isTextual() || value.intValue() > 0) && parts.matches()) {
      String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
      int port = parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
      if (port >= 1 && port <= 65_535) {
        return new Address(host.isEmpty() ? LOOPBACK : host, port);
      }
    }
    throw options.error(key, "must be HOST:PORT, such as " + new Address(LOOPBACK, defaultPort));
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

package io.amqprelay.gateways.http;

import io.amqprelay.config.ConfigException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where to listen. Port 0 takes any that is free. */
public record Address(String host, int port) {
  private static final Pattern FORM =
      Pattern.compile("(?:(\\[[0-9a-fA-F:.]+]|[^:/\\s\\[\\]]*):)?([0-9]{1,5})");

  /**
   * Reads {@code [HOST:]PORT}, where the host defaults to loopback.
   *
   * @throws ConfigException if the text has another form
   */
  public static Address parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
      throw new ConfigException(
          "\"" + text + "\" is not [HOST:]PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080");
    }
    String host = parts.group(1);
    return new Address(
        host == null || host.isEmpty() ? "127.0.0.1" : host, Integer.parseInt(parts.group(2)));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}

package io.amqprelay.config;

import java.net.IDN;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A host and a port as people write them, wherever the relay takes one. {@link URI} is too strict
 * for that: it has no host with an underscore, which Docker's names often have.
 *
 * @param host in ASCII, and without an IPv6 address's brackets; empty if it is left out
 */
public record HostAndPort(String host, int port) {
  public static final int NO_PORT = -1;

  private static final Pattern FORM =
      Pattern.compile(
          "(?:\\[(?<ipv6>[^\\]]+)]|(?<name>[\\w.\\p{L}\\p{M}-]*))(?::(?<port>\\d{1,5}))?/?");

  /**
   * Reads {@code host}, {@code host:port}, {@code :port}, {@code [IPv6]:port} or an IPv6 address
   * alone, with any slash at its end. Null for anything else.
   *
   * @param schemes those that may stand before it, as in {@code tcp://host}
   */
  public static @Nullable HostAndPort parse(String written, String... schemes) {
    String text = written.strip();
    String[] split = text.split("://", 2);
    if (split.length == 2 && List.of(schemes).contains(split[0].toLowerCase(Locale.ROOT))) {
      text = split[1];
    }
    boolean bareIpv6 = !text.startsWith("[") && text.indexOf(':') != text.lastIndexOf(':');
    Matcher parts = FORM.matcher(bareIpv6 ? "[" + text + "]" : text);
    if (!parts.matches()) {
      return null;
    }
    int port = parts.group("port") == null ? NO_PORT : Integer.parseInt(parts.group("port"));
    try {
      String host =
          parts.group("name") != null ? ascii(parts.group("name")) : ipv6(parts.group("ipv6"));
      return port > 65_535 ? null : new HostAndPort(host, port);
    } catch (IllegalArgumentException noHost) {
      return null;
    }
  }

  private static String ascii(String name) {
    return name.matches("\\p{ASCII}*") ? name : IDN.toASCII(name);
  }

  /** A URL has {@code %25} before an address's zone, and other text has {@code %}. */
  private static String ipv6(String written) {
    String address = written.replaceFirst("%25(?=.)", "%");
    // Throws if it is no address, and looks nothing up.
    var unused = URI.create("//[" + address.replaceFirst("%[\\w.-]+$", "") + "]");
    return address;
  }

  /** The host as it stands before a port: an IPv6 address is in brackets. */
  public String hostInUrl() {
    return host.contains(":") ? "[" + host + "]" : host;
  }

  public int portOr(int usual) {
    return port == NO_PORT ? usual : port;
  }
}

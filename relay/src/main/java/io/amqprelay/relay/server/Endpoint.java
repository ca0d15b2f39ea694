package io.amqprelay.relay.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.json.ConfigException;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is. Its text form has no password.
 *
 * @param path as the URL has it, still percent-encoded, without a trailing slash
 */
public record Endpoint(boolean tls, String host, int port, @Nullable Login login, String path) {
  /** The login runs to the last {@code @}, so a password that was pasted unescaped still works. */
  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>\\w+)://(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<host>\\[[\\w:.]+]|[\\w.-]+)(?::(?<port>\\d{1,5}))?"
              + "(?<path>/[\\w.~!$&'()*+,;=:%/-]*?)??/?");

  /** A user's name and password. */
  public record Login(String user, String password) {
    @Override
    public String toString() {
      return user;
    }
  }

  /**
   * Reads {@code scheme://user:password@host:port/path}; an "s" after the scheme means TLS.
   *
   * @param source the option that gave the URL, for errors
   */
  public static Endpoint parse(String url, String source, String scheme, int port, int tlsPort) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches() || !parts.group("scheme").matches("(?i)" + scheme + "s?")) {
      throw new ConfigException(
          source,
          "write %1$s://host:port/path or %1$ss://..., with any user:password@ before the host, and percent-encode the path"
              .formatted(scheme));
    }
    boolean tls = parts.group("scheme").length() > scheme.length();
    int given =
        Integer.parseInt(requireNonNullElse(parts.group("port"), "" + (tls ? tlsPort : port)));
    if (given < 1 || given > 65_535) {
      throw new ConfigException(source, "the port must be from 1 to 65535");
    }
    try {
      String user = parts.group("user");
      String password = requireNonNullElse(parts.group("password"), "");
      String path = requireNonNullElse(parts.group("path"), "").replaceFirst("/$", "");
      decode(path);
      Login login = user == null ? null : new Login(decode(user), decode(password));
      return new Endpoint(tls, parts.group("host"), given, login, path);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(source, "a % starts an escape; write a percent sign as %25");
    }
  }

  /** Undoes percent-encoding. Outside a query a plus is a plus. */
  public static String decode(String part) {
    return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
  }

  /** With this login, unless it has one. */
  public Endpoint orLogin(@Nullable Login other) {
    return login != null ? this : new Endpoint(tls, host, port, other, path);
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}

package io.amqprelay.relay.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.json.ConfigException;
import java.net.URL;
import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is: one node, or several of a cluster. Its text form has no password.
 *
 * @param path as the URL has it, still percent-encoded, without a trailing slash
 */
public record Endpoint(boolean tls, List<Node> nodes, @Nullable Login login, String path) {
  private static final String NODE = "(\\[[\\w:.]+]|[\\w.-]+)(?::(\\d{1,5}))?";

  /** The login runs to the last {@code @}, so a password that was pasted unescaped still works. */
  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>\\w+)://(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<nodes>%1$s(?:\\s*,\\s*%1$s)*)".formatted(NODE)
              + "(?<path>/[\\w.~!$&'()*+,;=:%/-]*?)??/?");

  /** One machine of a server. */
  public record Node(String host, int port) {
    @Override
    public String toString() {
      return host + ":" + port;
    }
  }

  /** A user's name and password. */
  public record Login(String user, String password) {
    @Override
    public String toString() {
      return user;
    }
  }

  /**
   * Reads {@code scheme://user:password@host:port/path}; an "s" after the scheme means TLS. Several
   * nodes are {@code host:port,host:port}, or whole URLs joined by commas.
   *
   * @param source the option that gave the URL, for errors
   */
  public static Endpoint parse(String url, String source, String scheme, int port, int tlsPort) {
    List<Endpoint> each =
        Stream.of(url.split(",\\s*(?=\\w+://)", -1))
            .map(one -> parseOne(one, source, scheme, port, tlsPort))
            .toList();
    Endpoint first = each.get(0);
    for (Endpoint other : each) {
      if (other.tls != first.tls
          || !other.path.equals(first.path)
          || (other.login != null && !other.login.equals(first.login))) {
        throw new ConfigException(
            source, "the nodes of a cluster must have the same scheme, login and path");
      }
    }
    List<Node> nodes = each.stream().flatMap(it -> it.nodes.stream()).distinct().toList();
    return new Endpoint(first.tls, nodes, first.login, first.path);
  }

  private static Endpoint parseOne(
      String url, String source, String scheme, int port, int tlsPort) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches() || !parts.group("scheme").matches("(?i)" + scheme + "s?")) {
      throw new ConfigException(
          source,
          "write %1$s://host:port/path or %1$ss://..., with any user:password@ before the host, and percent-encode the path"
              .formatted(scheme));
    }
    boolean tls = parts.group("scheme").length() > scheme.length();
    List<Node> nodes =
        Pattern.compile(NODE)
            .matcher(parts.group("nodes"))
            .results()
            .map(
                node ->
                    new Node(
                        node.group(1),
                        node.group(2) != null
                            ? Integer.parseInt(node.group(2))
                            : tls ? tlsPort : port))
            .toList();
    if (nodes.stream().anyMatch(node -> node.port < 1 || node.port > 65_535)) {
      throw new ConfigException(source, "the port must be from 1 to 65535");
    }
    try {
      String user = parts.group("user");
      String password = requireNonNullElse(parts.group("password"), "");
      String path = requireNonNullElse(parts.group("path"), "").replaceFirst("/$", "");
      decode(path);
      Login login = user == null ? null : new Login(decode(user), decode(password));
      return new Endpoint(tls, nodes, login, path);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(source, "a % starts an escape; write a percent sign as %25");
    }
  }

  /** Undoes percent-encoding. Outside a query a plus is a plus. */
  public static String decode(String part) {
    return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
  }

  public Endpoint withLogin(Login other) {
    return new Endpoint(tls, nodes, other, path);
  }

  @Override
  public String toString() {
    return nodes.stream().map(Node::toString).collect(Collectors.joining(","));
  }
}

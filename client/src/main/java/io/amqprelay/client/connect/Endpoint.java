package io.amqprelay.client.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.HostAndPort;
import io.amqprelay.config.UrlText;
import io.amqprelay.message.json.ConfigException;
import java.net.URI;
import java.net.URL;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is: one node, or several of a cluster. Its text form has no password.
 *
 * @param path as the URL has it, still percent-encoded, without a trailing slash
 * @param parameters the URL's query, decoded, with names in lower case
 */
public record Endpoint(
    boolean tls,
    List<Node> nodes,
    @Nullable Login login,
    String path,
    Map<String, String> parameters) {
  private static final String NODE = "(?:\\[[^\\]@/]+]|[\\w.\\p{L}\\p{M}-]*)(?::\\d{1,5})?";

  /**
   * The login runs to the last {@code @} before the query, so a password that was pasted unescaped
   * still works.
   */
  private static final Pattern URL =
      Pattern.compile(
          "(?<scheme>\\w+)://(?:(?<user>[^:]*?)(?::(?<password>.*?))?@)??"
              + "(?<nodes>%1$s(?:\\s*,\\s*%1$s)*)".formatted(NODE)
              + "(?<path>/[^?#@]*)?(?:\\?(?<query>[\\w.-]+=[^#]*|[^#@]*))?(?:#[^@]*)?");

  /** As in {@code a:5984/,b:5984/}. */
  private static final Pattern NODE_IN_PATH = Pattern.compile(",\\s*[\\w.-]+:\\d{1,5}(?:/|,|$)");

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
   * Reads {@code scheme://user:password@host:port/path?query}; an "s" after the scheme means TLS,
   * and no scheme means none. Several nodes are {@code host:port,host:port}, or whole URLs joined
   * by commas, semicolons or spaces.
   *
   * @param source the option that gave the URL, for errors
   */
  public static Endpoint parse(String url, String source, String scheme, int port, int tlsPort) {
    List<Endpoint> each =
        Stream.of(url.strip().split("[,;\\s]\\s*(?=\\w+://)", -1))
            .map(one -> parseOne(one, source, scheme, port, tlsPort))
            .toList();
    Endpoint first = each.get(0);
    Map<String, String> parameters = new TreeMap<>();
    for (Endpoint other : each) {
      other.parameters.forEach(parameters::putIfAbsent);
      if (other.tls != first.tls
          || !parameters.entrySet().containsAll(other.parameters.entrySet())
          || !other.path.equals(first.path)
          || (other.login != null && !other.login.equals(first.login))) {
        throw new ConfigException(
            source, "the nodes of a cluster must have the same scheme, login, path and query");
      }
    }
    List<Node> nodes = each.stream().flatMap(it -> it.nodes.stream()).distinct().toList();
    return new Endpoint(first.tls, nodes, first.login, first.path, Map.copyOf(parameters));
  }

  private static Endpoint parseOne(
      String url, String source, String scheme, int port, int tlsPort) {
    String text = url.strip();
    boolean lacksScheme = !text.isEmpty() && !text.contains(":/") && !text.contains("//");
    Matcher parts = URL.matcher(lacksScheme ? scheme + "://" + text : text);
    if (!parts.matches() || !parts.group("scheme").matches("(?i)" + scheme + "s?")) {
      throw malformed(source, scheme);
    }
    if (NODE_IN_PATH.matcher(requireNonNullElse(parts.group("path"), "")).find()) {
      throw malformed(source, scheme);
    }
    boolean tls = parts.group("scheme").length() > scheme.length();
    List<Node> nodes = nodes(parts.group("nodes"), source, scheme, tls ? tlsPort : port);
    try {
      String user = parts.group("user");
      String password = requireNonNullElse(parts.group("password"), "");
      String path =
          UrlText.escape(requireNonNullElse(parts.group("path"), "")).replaceFirst("/{1,2}$", "");
      Login login = user == null ? null : new Login(decode(user), decode(password));
      Map<String, String> parameters = parameters(requireNonNullElse(parts.group("query"), ""));
      if (!tls && asksForTls(parameters)) {
        throw new ConfigException(source, "its query asks for TLS; write " + scheme + "s://");
      }
      return new Endpoint(tls, nodes, login, URI.create(path).toASCIIString(), parameters);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(source, "a % starts an escape; write a percent sign as %25");
    }
  }

  private static ConfigException malformed(String source, String scheme) {
    return new ConfigException(
        source,
        "write %1$s://host:port/path or %1$ss://..., with any user:password@ before the host, and an IPv6 address in brackets; several nodes are %1$s://a:port,b:port/path"
            .formatted(scheme));
  }

  private static List<Node> nodes(String list, String source, String scheme, int usualPort) {
    List<Node> nodes = new ArrayList<>();
    for (String text : list.split(",", -1)) {
      HostAndPort node = HostAndPort.parse(text);
      if (node == null || node.port() == 0) {
        throw new ConfigException(
            source, "a host is not valid, or its port is not from 1 to 65535");
      }
      // The URLs of AMQP and Redis may leave out the host.
      if (node.host().isEmpty() && (scheme.equals("http") || list.contains(","))) {
        throw malformed(source, scheme);
      }
      String host = node.host().isEmpty() ? "localhost" : node.hostInUrl();
      nodes.add(new Node(host, node.portOr(usualPort)));
    }
    return nodes;
  }

  private static Map<String, String> parameters(String query) {
    Map<String, String> parameters = new TreeMap<>();
    for (String parameter : query.split("&", -1)) {
      String[] pair = parameter.split("=", 2);
      if (!parameter.isEmpty()) {
        parameters.put(
            decode(pair[0]).toLowerCase(Locale.ROOT), pair.length == 2 ? decode(pair[1]) : "");
      }
    }
    return parameters;
  }

  /** Ignoring such a parameter would send the password in the clear. */
  private static boolean asksForTls(Map<String, String> parameters) {
    return Stream.of("ssl", "tls")
        .anyMatch(name -> !parameters.getOrDefault(name, "0").matches("(?i)0|false|no|off"));
  }

  /**
   * A warning that names the query's parameters that are not in {@code used}; empty if there are
   * none.
   */
  public Optional<String> ignored(Set<String> used) {
    List<String> names =
        parameters.keySet().stream().filter(name -> !used.contains(name)).sorted().toList();
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of("these parameters of the URL are ignored: " + String.join(", ", names));
  }

  /** Undoes percent-encoding. Outside a query a plus is a plus. */
  public static String decode(String part) {
    return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
  }

  public Endpoint withLogin(Login other) {
    return new Endpoint(tls, nodes, other, path, parameters);
  }

  @Override
  public String toString() {
    return nodes.stream().map(Node::toString).collect(Collectors.joining(","));
  }
}

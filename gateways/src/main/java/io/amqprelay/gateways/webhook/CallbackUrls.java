package io.amqprelay.gateways.webhook;

import static java.util.Objects.requireNonNull;

import io.amqprelay.config.HostAndPort;
import io.amqprelay.config.UrlText;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.UnknownHostException;
import java.net.http.HttpRequest;
import java.nio.channels.UnresolvedAddressException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a callback's URL, and addresses a request to it. */
public final class CallbackUrls {
  private static final int LENGTH = 2048;
  private static final Pattern URL = Pattern.compile("(?i)(https?)://([^/?#]+)(.*)");

  private CallbackUrls() {}

  /**
   * Lets {@link #request} set the header {@code Host}. Java's HTTP client reads this setting once,
   * so it must come before any use of that client.
   */
  public static void allowHostHeader() {
    System.getProperties()
        .merge("jdk.httpclient.allowRestrictedHeaders", "host", (old, host) -> old + "," + host);
  }

  /** Throws a {@link ConfigException} that does not quote the URL, which may hold a token. */
  static URI parse(@Nullable String text) {
    if (text == null || text.length() > LENGTH) {
      throw tooLongOrMissing();
    }
    Matcher parts = URL.matcher(Fields.checkText(text.strip(), "callback"));
    if (parts.matches() && parts.group(2).contains("@")) {
      throw new ConfigException(
          "callback", "must not hold a user or a password; check the signature instead");
    }
    // An empty port is the usual one.
    HostAndPort server =
        parts.matches() ? HostAndPort.parse(parts.group(2).replaceFirst(":$", "")) : null;
    if (server == null || server.host().isEmpty() || server.port() == 0) {
      throw new ConfigException("callback", "must start with http:// or https:// and a host");
    }
    URI url;
    try {
      url = new URI(parts.group(1) + "://" + authority(server) + UrlText.escape(parts.group(3)));
    } catch (URISyntaxException e) {
      throw new ConfigException("callback", "is not a URL: " + e.getReason());
    }
    if (url.toString().length() > LENGTH) {
      throw tooLongOrMissing();
    } else if (needsLookup(url) && url.getScheme().equalsIgnoreCase("https")) {
      throw new ConfigException(
          "callback", "TLS cannot verify this host's name; give it one without an underscore");
    }
    return url;
  }

  private static ConfigException tooLongOrMissing() {
    return new ConfigException("callback", "must be a URL of up to " + LENGTH + " characters");
  }

  private static String authority(HostAndPort server) {
    return server.hostInUrl() + (server.port() == HostAndPort.NO_PORT ? "" : ":" + server.port());
  }

  /** Java's HTTP client takes no host that {@link URI} does not, such as {@code billing_api}. */
  static boolean needsLookup(URI url) {
    return url.getHost() == null;
  }

  /** Blocks if the URL {@link #needsLookup}: it is then called by its address, under its name. */
  static HttpRequest.Builder request(URI url) {
    if (!needsLookup(url)) {
      return HttpRequest.newBuilder(url);
    }
    HostAndPort named = requireNonNull(HostAndPort.parse(url.getRawAuthority()));
    String address;
    try {
      address = InetAddress.getByName(named.host()).getHostAddress();
    } catch (UnknownHostException e) {
      throw new UnresolvedAddressException();
    }
    String rest = url.getRawPath() + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery());
    return HttpRequest.newBuilder(
            URI.create("http://" + authority(new HostAndPort(address, named.port())) + rest))
        .header("Host", url.getRawAuthority());
  }
}

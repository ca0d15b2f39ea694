package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.config.json.Fields;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;

/** The config key {@code callback-hosts}: where webhooks may be sent. Names are never resolved. */
public record CallbackHosts(List<Host> hosts) {
  private static final int ANY_PORT = -1;

  /** An entry: {@code host} for any of its ports, or {@code host:port}. */
  public record Host(String name, int port) {}

  static CallbackHosts read(Fields fields) {
    return new CallbackHosts(fields.list("callback-hosts", CallbackHosts::host));
  }

  private static Host host(JsonNode entry, String path) {
    String text = entry.isTextual() ? entry.textValue().strip() : "";
    boolean bareIpv6 = !text.startsWith("[") && text.indexOf(':') != text.lastIndexOf(':');
    String authority = bareIpv6 ? "[" + text + "]" : text;
    try {
      URI uri = new URI("//" + authority).parseServerAuthority();
      if (authority.equals(uri.getRawAuthority()) && uri.getRawUserInfo() == null) {
        return new Host(name(uri), uri.getPort());
      }
      throw mistake(path);
    } catch (URISyntaxException e) {
      throw mistake(path);
    }
  }

  private static ConfigException mistake(String path) {
    return new ConfigException(path, "must be a host or host:port, with no scheme, path or *");
  }

  private static String name(URI uri) {
    return uri.getHost().toLowerCase(Locale.ROOT);
  }

  public boolean isEmpty() {
    return hosts.isEmpty();
  }

  /** Whether an http or https URL with a host is listed. */
  public boolean allow(URI url) {
    int usualPort = "https".equalsIgnoreCase(url.getScheme()) ? 443 : 80;
    return hosts.contains(new Host(name(url), ANY_PORT))
        || hosts.contains(new Host(name(url), url.getPort() < 0 ? usualPort : url.getPort()));
  }
}

package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.net.URI;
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
    HostAndPort listed = HostAndPort.parse(entry.isTextual() ? entry.textValue() : "");
    if (listed == null || listed.host().isEmpty()) {
      throw new ConfigException(path, "must be a host or host:port, with no scheme, path or *");
    }
    return new Host(name(listed), listed.portOr(ANY_PORT));
  }

  private static String name(HostAndPort address) {
    return address.hostInUrl().toLowerCase(Locale.ROOT);
  }

  public boolean isEmpty() {
    return hosts.isEmpty();
  }

  /** Whether an http or https URL with a host is listed. */
  public boolean allow(URI url) {
    int usualPort = "https".equalsIgnoreCase(url.getScheme()) ? 443 : 80;
    HostAndPort target = HostAndPort.parse(url.getRawAuthority());
    return target != null
        && (hosts.contains(new Host(name(target), ANY_PORT))
            || hosts.contains(new Host(name(target), target.portOr(usualPort))));
  }
}

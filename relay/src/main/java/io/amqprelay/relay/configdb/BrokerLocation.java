package io.amqprelay.relay.configdb;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.amqp.Broker;
import java.util.List;
import java.util.Locale;

/**
 * Where a relay or a command connects.
 *
 * @param addresses each node's {@code host:port}
 * @param configured whether that is the broker which {@code amqp-host} and {@code amqp-port} name
 */
public record BrokerLocation(String virtualHost, List<String> addresses, boolean configured) {
  static final String DEFAULT_VIRTUAL_HOST = "/";

  public static BrokerLocation of(Broker broker, RelaySettings settings) {
    Endpoint endpoint = broker.endpoint();
    String path = endpoint.path();
    String virtualHost = path.isEmpty() ? DEFAULT_VIRTUAL_HOST : Endpoint.decode(path.substring(1));
    Endpoint.Node inDocument = new Endpoint.Node(settings.amqpHost(), settings.amqpPort());
    return new BrokerLocation(
        virtualHost,
        endpoint.nodes().stream().map(node -> node.toString().toLowerCase(Locale.ROOT)).toList(),
        endpoint.nodes().equals(List.of(inDocument)));
  }

  @Override
  public String toString() {
    return "the virtual host \"%s\" at %s".formatted(virtualHost, String.join(",", addresses));
  }
}

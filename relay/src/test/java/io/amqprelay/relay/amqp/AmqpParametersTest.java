package io.amqprelay.relay.amqp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.message.json.ConfigException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AmqpParametersTest {
  private static Endpoint endpoint(String query) {
    return Endpoint.parse("amqps://host/%2F?" + query, "--amqp", "amqp", 5672, 5671);
  }

  @ParameterizedTest
  @CsvSource({
    "'', 5, 5000",
    "heartbeat=30, 30, 5000",
    "heartbeat=0&connection_timeout=0, 5, 5000",
    "channel_max=1&connection_timeout=10000, 5, 10000"
  })
  void theQuerySetsTheTimeouts(String query, int heartbeat, int connect) {
    assertThat(AmqpParameters.read(endpoint(query).parameters()))
        .isEqualTo(new AmqpParameters(heartbeat, connect, null));
  }

  @ParameterizedTest
  @CsvSource({
    "heartbeat=30s, heartbeat must be a whole number",
    "heartbeat=65536, up to 65535",
    "vhost=a, as the path",
    "cacertfile=%2Fno%2Fsuch.pem, /no/such.pem"
  })
  void aBadOneIsRefusedBeforeAnyConnection(String query, String cause) {
    assertThatThrownBy(() -> new Broker(endpoint(query), new TlsTrust(null)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(cause);
  }
}

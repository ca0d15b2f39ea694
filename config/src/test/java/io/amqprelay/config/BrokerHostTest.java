package io.amqprelay.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.json.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerHostTest {
  @ParameterizedTest
  @CsvSource({
    "' rabbit_1 ', rabbit_1, 7",
    "rabbit:1, rabbit, 1",
    "AMQP://rabbit/, rabbit, 7",
    "::1, [::1], 7",
    "[::1]:1, [::1], 1",
    "amqps://rabbit, amqps://rabbit, 7"
  })
  void theHostMayHaveAPortAndAScheme(String written, String host, int port) {
    assertThat(Config.read(Json.object().put("amqp-host", written).put("amqp-port", 7)).settings())
        .extracting(RelaySettings::amqpHost, RelaySettings::amqpPort)
        .containsExactly(host, port);
  }
}

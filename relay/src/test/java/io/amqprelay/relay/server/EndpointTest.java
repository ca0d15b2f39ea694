package io.amqprelay.relay.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.config.json.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
  private static Endpoint amqp(String url) {
    return Endpoint.parse(url, "--amqp", "amqp", 5672, 5671);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          amqp://rabbit_1            | false | rabbit_1 | 5672 | ''
          AMQPS://rabbit/            | true  | rabbit   | 5671 | ''
          amqp://[::1]:1/%2f         | false | [::1]    | 1    | /%2f
          amqp://u:p@rabbit:65535/a/ | false | rabbit   | 65535 | /a
          """)
  void readsTheAddress(String url, boolean tls, String host, int port, String path) {
    assertThat(amqp(url))
        .extracting(Endpoint::tls, Endpoint::host, Endpoint::port, Endpoint::path)
        .containsExactly(tls, host, port, path);
  }

  @Test
  void aPasswordMayBeEscapedOrPastedAndIsNeverShown() {
    assertThat(amqp("amqp://j%C3%B6:a+b%40c@rabbit").login())
        .isEqualTo(new Endpoint.Login("jö", "a+b@c"));
    assertThat(amqp("amqp://jo:a@b/c:d@rabbit").login().password()).isEqualTo("a@b/c:d");
    assertThat(amqp("amqp://jo:hunter2@rabbit") + " " + amqp("amqp://jo:hunter2@rabbit").login())
        .isEqualTo("rabbit:5672 jo");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rabbit:5672",
        "http://u:hunter2@rabbit",
        "amqp://u:hunter2%@rabbit",
        "amqp://u:hunter2@rabbit:0"
      })
  void aBadUrlNamesItsOptionAndNotItsPassword(String url) {
    assertThatThrownBy(() -> amqp(url))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("--amqp: ")
        .hasMessageNotContaining("hunter2");
  }
}

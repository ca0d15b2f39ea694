package io.amqprelay.relay.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.config.json.ConfigException;
import java.util.List;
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
        .extracting(Endpoint::tls, Endpoint::nodes, Endpoint::path)
        .containsExactly(tls, List.of(new Endpoint.Node(host, port)), path);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "amqp://jo:a,b@a,b:1,[::1]:2/v",
        "amqp://jo:a,b@a:5672, b:1, [::1]:2/v/",
        "amqp://jo:a,b@a/v,amqp://jo:a,b@b:1/v, AMQP://[::1]:2/v",
        "amqp://jo:a,b@a,b:1,a/v,amqp://jo:a%2Cb@[::1]:2/v"
      })
  void severalNodesAreHostsOrWholeUrlsJoinedByCommas(String url) {
    assertThat(amqp(url))
        .hasToString("a:5672,b:1,[::1]:2")
        .extracting(Endpoint::login, Endpoint::path)
        .containsExactly(new Endpoint.Login("jo", "a,b"), "/v");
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
        "amqp://u:hunter2@a,b:0",
        "amqp://u:hunter2@a,",
        "amqp://u:hunter2@a,amqps://u:hunter2@b",
        "amqp://u:hunter2@a/x,amqp://u:hunter2@b/y",
        "amqp://u:other@a,amqp://u:hunter2@b",
        "amqp://u:hunter2@rabbit:0"
      })
  void aBadUrlNamesItsOptionAndNotItsPassword(String url) {
    assertThatThrownBy(() -> amqp(url))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("--amqp: ")
        .hasMessageNotContaining("hunter2");
  }
}

package io.amqprelay.client.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.ConfigException;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
          amqp://host/%2F?heartbeat=30 | false | host | 5672 | /%2F
          amqp://host?heartbeat=30 | false | host | 5672 | ''
          amqp://host/? | false | host | 5672 | ''
          amqp://guest@host// | false | host | 5672 | ''
          amqp://host:1/#/queues | false | host | 1 | ''
          amqp://host/café 1 | false | host | 5672 | /caf%C3%A9%201
          amqp://bücher.test | false | xn--bcher-kva.test | 5672 | ''
          amqp://[fe80::1%25eth0]:1 | false | [fe80::1%eth0] | 1 | ''
          amqp:// | false | localhost | 5672 | ''
          amqp://u:p@:1/v | false | localhost | 1 | /v
          rabbit:1 | false | rabbit | 1 | ''
          u:p@rabbit/v | false | rabbit | 5672 | /v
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
        " amqp://jo:a,b@a/v amqp://jo:a,b@b:1/v\namqp://[::1]:2/v",
        "amqp://jo:a,b@a:5672, b:1, [::1]:2/v/",
        "amqp://jo:a,b@a/v,amqp://jo:a,b@b:1/v, AMQP://[::1]:2/v",
        "amqp://jo:a,b@a/v?heartbeat=9;amqp://b:1/v;amqp://[::1]:2/v?heartbeat=9",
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
        "",
        "amqp:/u:hunter2@rabbit",
        "amqp://u:hunter2@::1",
        "amqp://u:hunter2@[rabbit]",
        "amqp://u:hunter2@rabbit:65536",
        "amqp://u:hunter2@rabbit/100%",
        "amqp://u:hunter2@rabbit?ssl=true",
        "amqp://u:hunter2@a?heartbeat=1,amqp://b?heartbeat=2",
        "http://u:hunter2@rabbit",
        "amqp://u:hunter2%@rabbit",
        "amqp://u:hunter2@a,b:0",
        "amqp://u:hunter2@a,",
        "amqp://u:hunter2@a:1/,b:2/",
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

  @ParameterizedTest
  @ValueSource(strings = {"12?a", "12#a", "a?b=c", "a@b#c", "12/a", "a@"})
  void aPastedPasswordIsNotTakenForAQueryOrAFragment(String password) {
    assertThat(amqp("amqp://jo:" + password + "@rabbit?heartbeat=1"))
        .hasToString("rabbit:5672")
        .extracting(Endpoint::login, Endpoint::parameters)
        .containsExactly(new Endpoint.Login("jo", password), Map.of("heartbeat", "1"));
  }

  @Test
  void parametersAreDecodedAndThoseNotUsedAreNamedWithoutTheirValues() {
    Endpoint endpoint = amqp("amqp://jo:p@rabbit/v?name=me@home&Heartbeat=%33&lazy");
    assertThat(endpoint).hasToString("rabbit:5672");
    assertThat(endpoint.parameters())
        .isEqualTo(Map.of("name", "me@home", "heartbeat", "3", "lazy", ""));
    assertThat(endpoint.ignored(Set.of("heartbeat")))
        .contains("these parameters of the URL are ignored: lazy, name");
    assertThat(amqp("amqp://rabbit?heartbeat=3").ignored(Set.of("heartbeat"))).isEmpty();
  }
}

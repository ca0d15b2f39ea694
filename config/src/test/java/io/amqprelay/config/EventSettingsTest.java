package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.Json;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EventSettingsTest {
  private static EventSettings read(String json) {
    return Config.read(Json.readCommand(json.replace('`', '"').getBytes(UTF_8))).events();
  }

  @Test
  void byDefaultNothingIsOnAndNoHostIsListed() {
    var events = read("{}");

    assertThat(events.exchange()).isEqualTo("amqp-relay-events");
    assertThat(events.gateways()).isEmpty();
    assertThat(events.callbackHosts().allow(URI.create("http://localhost/"))).isFalse();
    assertThat(events.listener().queueName()).isEqualTo("amqp-relay.events");
  }

  @Test
  void eachEventExchangeHasAQueueOfItsOwn() {
    assertThat(read("{`event_exchange`: `a`}").listener().queueName())
        .isNotEqualTo(read("{`eventExchange`: `b`}").listener().queueName());
  }

  @Test
  void aGatewaySetToNullIsOff() {
    assertThat(read("{`gateways`: {`a`: {}, `b`: null}}").gateways()).containsOnlyKeys("a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {`event-exchange`: `amqp-relay-command`}   | event-exchange: is the command exchange
          {`command-exchange`: `amqp-relay-events`}  | event-exchange: is the command exchange
          {`event-exchange`: ``}                     | event-exchange: is empty
          {`gateways`: [`redis`]}                    | gateways: must be a JSON object
          {`gateways`: {`redis`: true}}              | gateways.redis: must be an object
          {`callback-hosts`: [`http://a.test`]}      | callback-hosts[0]: must be a host
          {`callback-hosts`: [`a.test`, `*.b.test`]} | callback-hosts[1]: must be a host
          {`callback-hosts`: `a.test/hook`}          | callback-hosts: must be a host
          {`callback-hosts`: [`me@a.test`]}          | callback-hosts[0]: must be a host
          {`callback-hosts`: [8080]}                 | callback-hosts[0]: must be a host
          """)
  void aMistakeNamesItsKey(String json, String message) {
    assertThatThrownBy(() -> read(json)).hasMessageStartingWith(message);
  }

  @ParameterizedTest
  @CsvSource({
    "A.test, https://a.TEST:8443/x, true",
    "a.test:443, https://a.test/x, true",
    "a.test:443, http://a.test/x, false",
    "a.test, http://b.a.test/, false",
    "a.test, http://a.test.b.test/, false",
    "a.test, http://a.test@b.test/, false",
    "billing_api:81, http://Billing_API:81/x, true",
    "billing_api:81, http://billing_api/x, false",
    "bücher.test, http://xn--bcher-kva.test/, true",
    "::1, http://[::1]:8080/, true",
    "[::1]:81, http://[::1]:8080/, false"
  })
  void aHostIsListedOnlyByItsWholeName(String entry, String url, boolean listed) {
    var hosts = read("{`callback-hosts`: [`" + entry + "`]}").callbackHosts();

    assertThat(hosts.allow(URI.create(url))).isEqualTo(listed);
  }
}

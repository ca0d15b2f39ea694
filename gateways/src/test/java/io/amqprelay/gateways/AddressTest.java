package io.amqprelay.gateways;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
  @ParameterizedTest
  @CsvSource({
    "null, 127.0.0.1:9",
    "8000, 127.0.0.1:8000",
    "'\"8000\"', 127.0.0.1:8000",
    "'\":8000\"', 127.0.0.1:8000",
    "'\" my_host \"', my_host:9",
    "'\"0.0.0.0:8000\"', 0.0.0.0:8000",
    "'\"::1\"', [::1]:9",
    "'\"::\"', [::]:9",
    "'\"*:8000\"', 0.0.0.0:8000",
    "'\"TCP://a:1/\"', a:1",
    "'\"[::1]:8000\"', [::1]:8000"
  })
  void eitherPartMayBeLeftOut(String json, String expected) throws IOException {
    assertThat(read(json)).hasToString(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"0", "-1", "80.5", "65536", "true", "{}", "\"a:b\"", "\"udp://a:1\"", "\":::1\""})
  void anythingElseIsRefusedWithItsKey(String json) {
    assertThatThrownBy(() -> read(json))
        .hasMessageStartingWith("gateway.listen: must be HOST:PORT");
  }

  @ParameterizedTest
  @CsvSource({
    "0,127.0.0.1:0",
    ":80,127.0.0.1:80",
    "0.0.0.0:80,0.0.0.0:80",
    "[::1]:80,[::1]:80",
    "http://localhost:80/,localhost:80"
  })
  void onTheCommandLineOnlyTheHostMayBeLeftOut(String text, String address) {
    assertThat(Address.parse(text)).hasToString(address);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "localhost", "65536", "-1", "::1:80", "https://localhost:80"})
  void anotherFormIsRefusedThereWithExamples(String text) {
    assertThatThrownBy(() -> Address.parse(text)).hasMessageContaining("[HOST:]PORT, such as");
  }

  private static Address read(String json) throws IOException {
    var options = new Fields(Json.MAPPER.readTree("{\"listen\":" + json + "}"), "gateway");
    return Address.read(options, "listen", 9);
  }
}

package io.amqprelay.gateways.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
  @ParameterizedTest
  @CsvSource({"80,127.0.0.1:80", ":80,127.0.0.1:80", "0.0.0.0:80,0.0.0.0:80", "[::1]:80,[::1]:80"})
  void theHostDefaultsToLoopback(String text, String address) {
    assertThat(Address.parse(text)).hasToString(address);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "localhost", "65536", "-1", "::1:80", "http://localhost:80"})
  void anotherFormIsRefusedWithExamples(String text) {
    assertThatThrownBy(() -> Address.parse(text)).hasMessageContaining("[HOST:]PORT, such as");
  }
}

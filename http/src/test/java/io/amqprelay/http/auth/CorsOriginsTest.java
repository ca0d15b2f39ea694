package io.amqprelay.http.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CorsOriginsTest {
  @ParameterizedTest
  @CsvSource({
    "https://App.Example/, https://app.example, https://app.example",
    "https://app.example:443, https://app.example, https://app.example",
    "http://[::1]:80, http://[::1], http://[::1]",
    "http://localhost:8080, http://localhost:8080, http://localhost:8080",
    "*, https://any.example, *",
    "https://app.example, https://app.example.org,",
    "https://app.example, http://app.example,",
    "http://localhost:443, http://localhost,",
    "https://app.example, null,",
    "https://app.example,,"
  })
  void allowsAnOriginAsABrowserWritesIt(String given, String origin, String allowed) {
    assertThat(CorsOrigins.parse(List.of(given), "key").allow(origin)).isEqualTo(allowed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "null", "app.example", "https://app.example/feed", "https://*.example"})
  void refusesWhatIsNoOrigin(String text) {
    assertThatThrownBy(() -> CorsOrigins.parse(List.of(text), "key"))
        .hasMessageContaining("is no origin");
  }
}

package io.amqprelay.gateways.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallbackUrlsTest {
  @ParameterizedTest
  @CsvSource({
    "' HTTP://Billing_API:81/hook ', HTTP://Billing_API:81/hook",
    "https://[::1]:8443, https://[::1]:8443",
    "https://bücher.test:/é, https://xn--bcher-kva.test/é",
    "http://a.test/[a b]?ids[]={1|2}&x=%26, http://a.test/%5Ba%20b%5D?ids[]=%7B1%7C2%7D&x=%26"
  })
  void aPastedUrlIsTakenAndReadsTheSameOnceSaved(String written, String saved) {
    assertThat(CallbackUrls.parse(written)).hasToString(saved);
    assertThat(CallbackUrls.parse(saved)).hasToString(saved);
  }

  @ParameterizedTest
  @CsvSource({
    "a.test/hunter2, must start with http://",
    "http://a.test:0/hunter2, must start with http://",
    "http://me:hunter2@a.test, must not hold a user",
    "http://a.test/hunter2%, is not a URL",
    "https://billing_api/hunter2, without an underscore"
  })
  void aBadOneIsRefusedWithoutBeingQuoted(String written, String cause) {
    assertThatThrownBy(() -> CallbackUrls.parse(written))
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }
}

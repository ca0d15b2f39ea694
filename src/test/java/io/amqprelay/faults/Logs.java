package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Program;
import java.time.Duration;
import java.util.function.IntSupplier;

/** What a relay's log must say during a fault. */
final class Logs {
  private static final int RETRIES = 3;

  private Logs() {}

  static void awaitMatch(Program relay, String regex) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(relay.log()).containsPattern("(?i)" + regex));
  }

  /** Once the first attempts are over, further ones add nothing to the log. */
  static void assertQuietWhileRetrying(Program relay, IntSupplier attempts) {
    awaitRetries(attempts);
    var said = relay.log();
    awaitRetries(attempts);
    assertThat(relay.log()).as("the log after further retries").isEqualTo(said);
    assertThat(said).as("stack traces are for the debug level").doesNotContain("\tat ");
  }

  static void awaitRetries(IntSupplier attempts) {
    int wanted = attempts.getAsInt() + RETRIES;
    await("retries").atMost(Duration.ofMinutes(1)).until(attempts::getAsInt, n -> n >= wanted);
  }
}

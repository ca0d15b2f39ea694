package io.amqprelay.store.append;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class RequestLimitsTest {
  private final RequestLimits limits = new RequestLimits();

  @Test
  void aRefusedSizeHalvesTheLimitUntilManyWritesLater() {
    limits.answered(Duration.ZERO);
    limits.tooLarge(3_000);
    limits.tooLarge(8_000);
    for (int n = 1; n < RequestLimits.WRITES_UNTIL_RAISE; n++) {
      limits.answered(Duration.ZERO);
    }
    assertThat(limits.maxBytes()).isEqualTo(1_500);

    limits.answered(Duration.ZERO);
    assertThat(limits.maxBytes()).isEqualTo(3_000);
  }

  @Test
  void theTimeoutGrowsWhileWritesAreSlowAndFallsBackAfterAQuickOne() {
    var seconds = new ArrayList<Long>();
    for (int n = 0; n < 9; n++) {
      seconds.add(limits.timeout().toSeconds());
      limits.timedOut(limits.timeout());
    }
    assertThat(seconds).containsExactly(10L, 15L, 22L, 33L, 50L, 75L, 113L, 120L, 120L);

    limits.answered(Duration.ofSeconds(5));
    assertThat(limits.timeout()).hasMinutes(2);
    limits.answered(Duration.ofSeconds(4));
    assertThat(limits.timeout()).hasSeconds(10);
  }
}

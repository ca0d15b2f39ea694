package io.amqprelay.relay.consume;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PrefetchLimitTest {
  private final PrefetchLimit prefetch = new PrefetchLimit();

  @Test
  void itFallsToWhatFitsOnlyOnceMemoryRanOutAndRisesWhenMessagesAreSmallAgain() {
    assertThat(restarts(1_000, 1 << 20)).isZero();
    assertThat(prefetch.get()).isEqualTo(6_000);

    prefetch.memoryRanOut();
    assertThat(restarts(1_000, 1 << 19)).isZero();
    assertThat(prefetch.get()).isEqualTo(7);

    assertThat(restarts(1_000, 200)).isOne();
    assertThat(prefetch.get()).isEqualTo(6_000);
  }

  @Test
  void itNeverReachesZeroWhichWouldMeanNoLimit() {
    prefetch.delivered(100 << 20);
    prefetch.memoryRanOut();
    assertThat(prefetch.get()).isEqualTo(2);
  }

  private long restarts(int deliveries, long bytes) {
    return IntStream.range(0, deliveries).filter(n -> prefetch.delivered(bytes)).count();
  }
}

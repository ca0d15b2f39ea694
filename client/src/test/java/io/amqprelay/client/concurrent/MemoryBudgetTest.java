package io.amqprelay.client.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private static final long HEAP = 256L << 20;

  /** For the relay's own objects, the items that pass a bound, and the garbage collector. */
  private static final long REST = 80L << 20;

  private static final Set<MemoryBudget> OFF_HEAP =
      Set.of(MemoryBudget.TCP_INPUT, MemoryBudget.TCP_OUTPUT);

  @Test
  void theMaximaFitThePromisedHeapWithRoomForTheRest() {
    assertThat(sumOfMaxima(true)).isLessThanOrEqualTo(HEAP - REST);
  }

  /** The JVM allows as much direct memory as heap. */
  @Test
  void theMaximaOffTheHeapFitHalfOfDirectMemory() {
    assertThat(sumOfMaxima(false)).isLessThanOrEqualTo(HEAP / 2);
  }

  private static long sumOfMaxima(boolean onHeap) {
    return Arrays.stream(MemoryBudget.values())
        .filter(budget -> OFF_HEAP.contains(budget) != onHeap)
        .mapToLong(MemoryBudget::maxBytes)
        .sum();
  }
}

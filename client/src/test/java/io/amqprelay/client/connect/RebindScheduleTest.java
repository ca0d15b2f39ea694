package io.amqprelay.client.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RebindScheduleTest {
  private long millis;

  private <T> RebindSchedule<T> schedule(int batchSize) {
    return new RebindSchedule<>(batchSize, () -> millis * 1_000_000);
  }

  /** The rows are listeners, then subscribers, with the times of docs/failures.md. */
  @ParameterizedTest
  @CsvSource({
    "1, 1, 250, 10000",
    "40, 1, 250, 10000",
    "1000, 1, 250, 250000",
    "1, 100, 3000, 10000",
    "1000, 100, 3000, 40000"
  })
  void bindsEachAgainWithinThePromisedTime(int count, int batchSize, int step, long promised) {
    List<Integer> all = IntStream.range(0, count).boxed().toList();
    RebindSchedule<Integer> schedule = schedule(batchSize);
    long[] lastBound = new long[count];
    for (; millis < 4 * promised; millis += step) {
      List<Integer> due = schedule.due(all);
      assertThat(due.size()).isLessThanOrEqualTo(batchSize);
      due.forEach(each -> lastBound[each] = millis);
      if (millis > 2 * promised) {
        assertThat(all).allMatch(each -> millis + step - lastBound[each] <= promised);
      }
    }
  }

  @Test
  void pausesBetweenRoundsAndLeavesOutWhatHasEnded() {
    RebindSchedule<String> schedule = schedule(1);
    assertThat(schedule.due(List.of("a", "b", "c"))).isEmpty();
    millis = 5_000;
    assertThat(schedule.due(List.of("a", "b", "c"))).containsExactly("a");
    assertThat(schedule.due(List.of("a", "c"))).containsExactly("c");
    assertThat(schedule.due(List.of("a", "c"))).isEmpty();
  }
}

package io.amqprelay.message.document;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class SeqGeneratorTest {
  private static long[] readings(List<Long> clock) {
    var micros = clock.iterator();
    var sequence = new SeqGenerator(() -> Instant.EPOCH.plus(micros.next(), ChronoUnit.MICROS));
    return LongStream.generate(sequence::next).limit(clock.size()).toArray();
  }

  @Test
  void itCountsOnWhileTheClockIsBehindAndThenFollowsItAgain() {
    assertThat(readings(List.of(100L, 100L, 40L, 41L, 200L)))
        .containsExactly(100, 101, 102, 103, 200);
  }

  @Property(seed = "20261225", tries = 200)
  void itStrictlyIncreasesWhateverTheClockDoes(
      @ForAll List<@LongRange(min = -1_000, max = 4_000_000_000_000_000L) Long> clock) {
    assertThat(readings(clock)).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void threadsNeverGetTheSameNumber() {
    var sequence = new SeqGenerator(InstantSource.fixed(Instant.EPOCH));
    assertThat(LongStream.range(0, 50_000).parallel().map(n -> sequence.next()).distinct().count())
        .isEqualTo(50_000);
  }
}

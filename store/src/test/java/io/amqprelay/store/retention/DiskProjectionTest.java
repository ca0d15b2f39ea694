package io.amqprelay.store.retention;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.config.RetentionRule;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.periods.Period;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskProjectionTest {
  @ParameterizedTest
  @CsvSource({
    // the time since keep was set, the messages, the kB on disk: the MB that keep comes to
    "PT20S, 0, 90,",
    "PT20S, 10000, 9000,",
    "PT2H, 5, 140,",
    "P1D, 0, 400, 1",
    "P1D, 100000, 100131, 9701",
    "PT1H, 1000, 1131, 2329"
  })
  void onlyAFairSampleIsProjectedAndEmptyFilesAreNoRate(
      Duration age, long messages, long kilobytes, Long megabytes) {
    var rule = new RetentionRule(Duration.ofDays(90), Duration.ofDays(7));
    var period = Period.at(Instant.parse("2020-01-01T00:00:00Z"), rule.period());
    var began = period.start().plus(Duration.ofDays(3));
    var part =
        new DiskUse.Part(
            "db", messages, kilobytes * 1_000, null, 0, 0L, period.start(), period.end(), null);

    Long bytes =
        DiskProjection.of(List.of(part), PeriodList.first(List.of(), rule, began), began.plus(age));

    assertThat(bytes == null ? null : Long.valueOf(bytes / 1_000_000)).isEqualTo(megabytes);
  }
}

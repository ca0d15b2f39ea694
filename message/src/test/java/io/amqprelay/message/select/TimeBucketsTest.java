package io.amqprelay.message.select;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeBucketsTest {
  @ParameterizedTest
  @CsvSource({
    "1h, , 2026-12-30T10:59:59Z, 2026-12-30T10:00:00Z",
    "1h, asia/kolkata, 2026-12-30T10:00:00Z, 2026-12-30T09:30:00Z",
    "7d, , 2026-12-30T10:00:00Z, 2026-12-28T00:00:00Z",
    "1d, ' 02:00', 2026-12-30T23:00:00Z, 2026-12-30T22:00:00Z",
    // The clocks go back at 01:00 UTC.
    "1h, Europe/Berlin, 2026-10-25T00:30:00Z, 2026-10-25T00:00:00Z",
    "1h, Europe/Berlin, 2026-10-25T01:30:00Z, 2026-10-25T01:00:00Z",
    "1d, Europe/Berlin, 2026-10-25T22:59:00Z, 2026-10-24T22:00:00Z"
  })
  void aSpanStartsByTheZonesClocks(String per, String zone, Instant time, Instant start) {
    assertThat(TimeBuckets.parse(per, zone, "").startOf(time.toEpochMilli() * 1_000))
        .isEqualTo(start.getEpochSecond());
  }
}

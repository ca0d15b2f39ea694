package io.amqprelay.message.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DateRangeTest {
  private static final Instant NOW = Instant.parse("2027-01-01T00:30:00Z");

  @ParameterizedTest
  @CsvSource({
    "yesterday, Yesterday, 2026-12-31T00:00:00Z, 2026-12-31T23:59:59.999999999Z",
    "today, today, 2027-01-01T00:00:00Z, 2027-01-01T23:59:59.999999999Z",
    "2d, 1d, 2026-12-30T00:30:00Z, 2026-12-31T00:30:00Z",
    "2026-12-25T10:00 01:00, 2026-12-25T11:00:00.5 01:00, 2026-12-25T09:00:00Z, 2026-12-25T10:00:00.5Z",
    "2027-01-01T00:00:00Z, 1h, 2027-01-01T00:00:00Z, 2026-12-31T23:30:00Z"
  })
  void aQueryTakesDatesAsPeopleWriteThem(String since, String until, Instant start, Instant end) {
    assertThat(DateRange.ofQuery(since, until, "", NOW.atZone(ZoneOffset.UTC)))
        .isEqualTo(new DateRange(start, end));
  }

  @Test
  void aCapitalMIsRefusedSinceItMayMeanMonths() {
    assertThatThrownBy(() -> DateRange.ofQuery(null, "1M", "--", NOW.atZone(ZoneOffset.UTC)))
        .hasMessageStartingWith("--until: must be");
    assertThat(DateRange.ofQuery(null, "30D", "--", NOW.atZone(ZoneOffset.UTC)).end())
        .isEqualTo("2026-12-02T00:30:00Z");
  }

  @Test
  void swappedTimesAgoAreRefused() {
    assertThatThrownBy(() -> DateRange.ofQuery("1d", "2d", "--", NOW.atZone(ZoneOffset.UTC)))
        .hasMessage("--since: must be longer ago than --until; swap the two");
  }

  @Test
  void daysAreThoseOfTheZone() {
    var now = ZonedDateTime.of(2026, 7, 2, 0, 30, 0, 0, ZoneId.of("Europe/Berlin"));
    assertThat(DateRange.ofQuery("2026-07-01", "today", "", now))
        .isEqualTo(
            new DateRange(
                Instant.parse("2026-06-30T22:00:00Z"),
                Instant.parse("2026-07-02T21:59:59.999999999Z")));
  }
}

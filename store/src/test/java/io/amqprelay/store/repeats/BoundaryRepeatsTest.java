package io.amqprelay.store.repeats;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.periods.PeriodList;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BoundaryRepeatsTest {
  @ParameterizedTest
  @CsvSource({
    // the first's second, the copy's second, its revision and listener: whether it goes
    "5000, 5001, 1-a, posts, true",
    "5001, 5000, 1-a, posts, false",
    "5000, 5000, 1-a, posts, false",
    "5000, 5001, 2-a, posts, false",
    "5000, 5001, 1-a, other, false",
    "2799, 2801, 1-a, posts, false"
  })
  void onlyALaterUneditedCopyOfAKeptMessageGoes(
      long first, long copy, String revision, String listener, boolean goes) {
    var now = Instant.ofEpochSecond(10_000);
    var rule = new RetentionRule(Duration.ofHours(2), Duration.ofHours(1));
    var kept = Json.object().put("seq", first * 1_000_000).put("listener", "posts");
    var other =
        Json.object().put("seq", copy * 1_000_000).put("listener", listener).put("_rev", revision);

    assertThat(BoundaryRepeats.isRepeat(other, kept, PeriodList.first(List.of(), rule, now), now))
        .isEqualTo(goes);
  }
}

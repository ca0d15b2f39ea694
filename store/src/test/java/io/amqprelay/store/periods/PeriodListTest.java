package io.amqprelay.store.periods;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.store.NewMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which period, where to look for a repeat, and what may be dropped. Days count from 1970. */
class PeriodListTest {
  private static final Duration DAY = Duration.ofDays(1);

  private static Instant day(double number) {
    return Instant.ofEpochSecond(Math.round(number * 86_400));
  }

  private static RetentionRule rule(String keep) {
    return keep.equals("off") ? null : new RetentionRule(DurationText.parse(keep), DAY);
  }

  /** On day 5, with the periods of the days 0 to 4 and a keep of ten days. */
  private static PeriodList fiveDays() {
    return PeriodList.first(List.of(), rule("10d"), day(0))
        .with(IntStream.range(0, 5).mapToObj(n -> Period.at(day(n), DAY)).toList())
        .at(ObservedTime.startingAt(day(5)));
  }

  private static String days(List<Period> periods) {
    return periods.stream()
        .map(it -> String.valueOf(it.start().getEpochSecond() / 86_400))
        .collect(Collectors.joining(" "));
  }

  /** A leader's rounds: days that pass, the days of a jump of its clock, or a new keep. */
  private static PeriodList after(String steps) {
    var list = fiveDays();
    var rule = rule("10d");
    for (String step : steps.split(" ", -1)) {
      String[] parts = step.split("=", -1);
      Duration amount = Duration.ZERO;
      if (parts[0].equals("keep")) {
        rule = rule(parts[1]);
      } else {
        amount = Duration.between(Instant.EPOCH, day(Double.parseDouble(parts[1])));
      }
      var measured = parts[0].equals("pass") ? amount : Duration.ZERO;
      list = list.at(list.time().advance(list.time().seen().plus(amount), measured)).under(rule);
      assertThat(PeriodListJson.read("db", PeriodListJson.write("db", list))).isEqualTo(list);
    }
    return list;
  }

  @ParameterizedTest
  @CsvSource({
    "pass=5.9, ''",
    "pass=6, 0",
    "pass=8, 0 1 2",
    "jump=365, ''",
    "jump=365 pass=5.9, ''",
    "jump=365 pass=6, 0",
    "pass=3 jump=1 pass=2 jump=7 pass=0.9, ''",
    "jump=365 pass=1 jump=-365 pass=6, 0",
    "jump=-100 jump=100 pass=6, ''",
    "keep=30d pass=8, ''",
    "keep=off pass=99, ''",
    "keep=2d pass=0.9, ''",
    "keep=2d jump=5, ''",
    "keep=2d pass=1, 0 1 2 3",
    "keep=2d pass=0.9 keep=10d pass=1, ''",
    "keep=2d pass=0.9 keep=1d pass=0.9, ''",
    "keep=off pass=99 keep=10d pass=0.9, ''",
    "keep=off pass=99 keep=10d pass=1, 0 1 2 3 4"
  })
  void aPeriodExpiresOnlyByTimeThatWasSeenToPass(String steps, String expired) {
    assertThat(days(after(steps).expired())).isEqualTo(expired);
  }

  /** The other relays go on writing to the period of day 4 until CouchDB's day 5. */
  @ParameterizedTest
  @CsvSource({"10.9, ''", "11, 0", "14.9, 0 1 2 3", "99, 0 1 2 3 4"})
  void aLeaderWhoseClockAloneIsAheadDropsNothingEarly(double couchDay, String expired) {
    assertThat(days(after("pass=10").expiredAlsoAt(day(couchDay)))).isEqualTo(expired);
    assertThat(after("jump=10").expiredAlsoAt(day(couchDay))).isEmpty();
  }

  @Test
  void aTypoInKeepMakesFewDatabasesWhileItWaits() {
    var typo = new RetentionRule(Duration.ofSeconds(90), Duration.ofSeconds(10));
    for (var before : List.of(fiveDays(), after("keep=off"))) {
      var waiting = before.under(typo);
      assertThat(before.forWrites(typo).period()).isEqualTo(Duration.ofHours(1));
      assertThat(waiting.writing().period()).isEqualTo(Duration.ofHours(1));

      var inForce = waiting.at(waiting.time().advance(day(6), DAY)).under(typo);
      assertThat(inForce.forWrites(typo)).isEqualTo(typo);
      assertThat(inForce.writing().period()).isEqualTo(typo.period());
    }
    assertThat(PeriodList.NONE.forWrites(typo)).isEqualTo(typo);
  }

  @Test
  void aPeriodIsNeverLongerThanKeep() {
    assertThat(PeriodList.NONE.forWrites(new RetentionRule(DAY, Duration.ofDays(7))).period())
        .isEqualTo(DAY);
  }

  @Test
  void aWriteIsLateByTheLongerOfTheKeepInForceAndTheConfigured() {
    assertThat(fiveDays().oldestKept(rule("2d"), day(40))).isEqualTo(day(30));
    assertThat(fiveDays().oldestKept(rule("30d"), day(40))).isEqualTo(day(10));
    assertThat(fiveDays().oldestKept(null, day(40))).isNull();
  }

  @Test
  void manyRestartsMakeNothingOlder() {
    var list = after("pass=0.01 jump=0.5 ".repeat(300).strip());
    assertThat(list.time().gaps()).hasSize(100);
    assertThat(list.time().since(day(5))).isEqualTo(Duration.ofDays(3));
  }

  @Test
  void conflictingListsDropNothingSoonerThanEither() {
    var shortened = after("keep=2d pass=1");
    var other = after("pass=1").with(List.of(Period.at(day(5), DAY)));
    for (var merged : List.of(shortened.merge(other), other.merge(shortened))) {
      assertThat(merged.expired()).isEmpty();
      assertThat(days(merged.periods())).isEqualTo("0 1 2 3 4 5");
    }
  }

  @Test
  void readsAndTheListedExpiryFollowTheKeepInForce() {
    var waiting = after("keep=2d pass=0.5");
    assertThat(days(waiting.kept(day(5.5)))).isEqualTo("0 1 2 3 4");
    assertThat(Stream.of(0, 4).map(n -> waiting.expiry(Period.at(day(n), DAY))))
        .containsExactly(day(6), day(7));
    assertThat(days(after("keep=2d pass=1").kept(day(6)))).isEqualTo("4");
  }

  @Test
  void periodsThatAreLeftFromALostListGetTheDelay() {
    var list = PeriodList.first(fiveDays().periods(), rule("1d"), day(9));
    assertThat(list.expired()).isEmpty();
    assertThat(list.oldestKept(rule("1d"), day(9))).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    // id repeats, delivered before, sent before, day, keep: periods, plain
    "false, true, false, 4.01, 10d, '', false",
    "true, false, false, 4.5, 10d, '', false",
    "true, false, false, 4.04, 10d, 3, false",
    "true, false, false, 3.99, 10d, 4, false",
    "true, false, false, 0.01, 10d, '', true",
    "true, true, false, 4.5, 10d, 0 1 2 3, true",
    "false, false, true, 4.5, 10d, 0 1 2 3, true",
    "true, false, false, 4.5, off, 4, false",
    "true, true, false, 9, off, 0 1 2 3 4, false"
  })
  void aRepeatIsLookedForWhereItCanBe(
      boolean idRepeats,
      boolean deliveredBefore,
      boolean sentBefore,
      double day,
      String keep,
      String periods,
      boolean plain) {
    var scope =
        RepeatSearch.Scope.of(
            new NewMessage(
                new NewDocument(idRepeats ? "m1" : "01", new byte[0], Map.of()),
                0,
                sentBefore || (idRepeats && deliveredBefore)));
    var search = RepeatSearch.of(scope, day(day), fiveDays(), rule(keep));
    assertThat(days(search.periods())).isEqualTo(periods);
    assertThat(search.plain()).isEqualTo(plain);
  }

  @ParameterizedTest
  @CsvSource({
    "2026-12-26T21:00:00Z, 7d, db-20261224t000000z-7d",
    "2026-12-26T20:59:59.999999Z, 60m, db-20261226t200000z-1h",
    "2026-12-26T21:00:00Z, 1h, db-20261226t210000z-1h",
    "2026-12-26T21:00:04Z, 3s, db-20261226t210003z-3s"
  })
  void aTimeHasOnePeriod(Instant time, String length, String name) {
    var period = Period.at(time, DurationText.parse(length));
    assertThat(period.nameUnder("db")).isEqualTo(name);
    assertThat(Period.ofDatabase("db", name)).isEqualTo(period);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "db-rejected",
        "db-2026",
        "db-20261224t000000z-7d-index",
        "db-x-20261224t000000z-7d",
        "db-20261225t000000z-7d",
        "db-20261224t000000z-0s"
      })
  void noOtherNameIsAPeriod(String name) {
    assertThat(Period.ofDatabase("db", name)).isNull();
  }
}

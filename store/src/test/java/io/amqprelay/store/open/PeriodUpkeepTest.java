package io.amqprelay.store.open;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.IndexStatus;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.NewMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PeriodUpkeepTest {
  @AutoClose final StoreInMemory relay = new StoreInMemory();

  private List<String> periods() {
    return relay.couch.databases.keySet().stream()
        .filter(name -> name.matches("db-2.*[hm]"))
        .toList();
  }

  private void runFor(Duration time) {
    for (long minutes = 0; minutes < time.toMinutes(); minutes++) {
      relay.run(1);
      relay.clock.advance(Duration.ofSeconds(59));
    }
  }

  @Test
  void aPeriodIsMadeAheadAndDroppedOnlyOnceKeepHasBeenSeenToPassForCertain() {
    relay.configure("{'db': {'keep': '10m', 'period': '10m'}}");
    relay.append("m", 1);
    runFor(Duration.ofMinutes(11));
    String first = "db-20200101t003000z-10m";
    assertThat(periods()).containsExactly(first, "db-20200101t004000z-10m");

    relay.clock.step(Duration.ofDays(1));
    relay.run(2);
    assertThat(periods()).as("a jump of the clock").contains(first);
    relay.certain = false;
    runFor(Duration.ofMinutes(15));
    assertThat(periods()).as("an uncertain config").contains(first);
    relay.certain = true;
    relay.run(1);
    assertThat(relay.couch.databases).doesNotContainKeys(first, first + "-index");
  }

  @Test
  void aCopyThatHasExpiredMakesNoRepeat() {
    relay.configure("{'db': {'keep': '2h', 'period': '1h'}}");
    relay.append(
        List.of(
            relay.message("expired", Duration.ofMinutes(119)),
            relay.message("kept", Duration.ofMinutes(100))));
    relay.clock.advance(Duration.ofMinutes(5));

    assertThat(
            relay.append(
                List.of(
                    relay.message("expired", Duration.ZERO), relay.message("kept", Duration.ZERO))))
        .containsExactly(AppendOutcome.Kind.WRITTEN, AppendOutcome.Kind.EXISTS);
  }

  @Test
  void theLaterCopyThatTwoRelaysWroteAcrossAPeriodsEndIsDeleted() {
    relay.configure("{'db': {'keep': '9h', 'period': '1h'}}");
    relay.append(
        List.of(
            relay.message("now", Duration.ZERO), relay.message("mtwice", Duration.ofMinutes(31))));
    relay.run(10);
    storeUnseen(periods().get(1), relay.message("mtwice", Duration.ofMinutes(29)));
    relay.run(2);

    assertThat(periods())
        .map(name -> relay.db(name).get("mtwice") != null)
        .containsExactly(true, false);
  }

  @Test
  void whatKeepWillComeToIsProjectedOnlyOnceThereIsARate() {
    relay.configure("{'db': {'keep': '90d', 'period': '7d'}}");
    relay.run(3);
    relay.append("m", 10);
    assertThat(relay.store.diskUse().projectedBytes()).as("after seconds").isNull();

    relay.clock.advance(Duration.ofHours(2));
    assertThat(relay.store.diskUse().projectedBytes()).as("after ten messages").isNull();
    relay.append("n", 100);
    assertThat(relay.store.diskUse().projectedBytes()).isPositive();
  }

  /** Stores a copy as a relay does that did not find the first. */
  private void storeUnseen(String period, NewMessage message) {
    relay.db(period).put(message.id(), null, (ObjectNode) Json.read(message.document().json()));
  }

  private long copies(String id) {
    return periods().stream().filter(name -> relay.db(name).get(id) != null).count();
  }

  private NewMessage published(String id, Duration ago) {
    NewMessage message = relay.message(id, ago);
    return new NewMessage(message.document(), message.seq(), false);
  }

  /** The message {@code m<n>} is n minutes old, and its repeat is in the period after its own. */
  private void storeEighteenPeriodsWithARepeatOf(int repeated) {
    relay.configure("{'db': {'keep': '6h', 'period': '1m'}}");
    relay.append(
        IntStream.range(0, 18).mapToObj(n -> published("m" + n, Duration.ofMinutes(n))).toList());
    storeUnseen(
        periods().get(18 - repeated),
        relay.message("m" + repeated, Duration.ofMinutes(repeated - 1)));
  }

  private String retentionError() {
    return relay.upkeep.retentionStatuses().get(0).path("error").textValue();
  }

  @Test
  void aPublishersCopyThatWasStoredAsNewStays() {
    relay.configure("{'db': {'keep': '30m', 'period': '1m'}}");
    relay.append(List.of(published("mtwice", Duration.ofMinutes(3))));
    assertThat(relay.append(List.of(published("mtwice", Duration.ZERO))))
        .containsExactly(AppendOutcome.Kind.WRITTEN);
    relay.run(3);
    relay.restart();
    relay.run(3);

    assertThat(copies("mtwice")).isEqualTo(2);
  }

  @Test
  void aRedeliveryGoesHoweverLateItsFirstWriteLands() {
    relay.configure("{'db': {'keep': '30m', 'period': '1m'}}");
    relay.append(
        List.of(published("other", Duration.ofMinutes(3)), relay.message("mtwice", Duration.ZERO)));
    storeUnseen(periods().get(0), relay.message("mtwice", Duration.ofMinutes(3)));
    relay.run(3);

    assertThat(periods())
        .map(name -> relay.db(name).get("mtwice") != null)
        .containsExactly(true, false);
  }

  @Test
  void aNewLeaderReachesAnOldRepeatThoughNewerPeriodsAreSlowOrFail() {
    storeEighteenPeriodsWithARepeatOf(17);
    String broken = periods().get(2);
    relay.couch.fails =
        request -> {
          if (request.endsWith("m/_changes")) {
            relay.clock.advance(Duration.ofSeconds(24));
          }
          return request.matches(".*/" + broken + "/(_changes|_revs_diff)");
        };

    relay.upkeep.retain();
    relay.upkeep.round();

    assertThat(copies("m17")).isEqualTo(1);
    assertThat(retentionError()).contains("a damaged file");
  }

  @Test
  void aNewLeaderComparesSmallPeriodsWithoutARequestForEachPair() {
    storeEighteenPeriodsWithARepeatOf(3);
    List<String> requests = new CopyOnWriteArrayList<>();
    relay.couch.fails = request -> !requests.add(request);

    relay.run(1);

    assertThat(copies("m3")).isEqualTo(1);
    assertThat(requests).noneMatch(request -> request.endsWith("/_revs_diff"));
  }

  @Test
  void aRepeatDoesNotWaitForTheIndexesOfOlderPeriods() {
    storeEighteenPeriodsWithARepeatOf(3);
    relay.couch.fails =
        request -> {
          if (request.contains("m-index")) {
            relay.clock.advance(Duration.ofSeconds(1));
          }
          return false;
        };
    assertThat(copies("m3")).isEqualTo(2);

    relay.upkeep.retain();
    relay.upkeep.round();

    assertThat(copies("m3")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"GET", "PUT"})
  void aFailureOfTheClosedDocumentIsReportedAndStopsNoIndex(String method) {
    relay.couch.fails = request -> request.equals(method + " /db-periods/closed");
    fill(3);
    assertThat(retentionError()).contains("db-periods/closed", "a damaged file");
    assertThat(periods()).allMatch(name -> relay.db(name + "-index") != null);

    relay.couch.fails = request -> false;
    relay.run(12);
    assertThat(retentionError()).isNull();
  }

  @Test
  void aPeriodWhoseIndexKeepsFailingIsClosedAndIndexedOnceThatWorks() {
    relay.couch.fails = request -> request.matches(".*/db-2019.*-index.*");
    fill(6);
    relay.run(60);
    int before = relay.couch.requests.get();
    relay.run(30);
    assertThat((relay.couch.requests.get() - before) / 30).as("requests a second").isLessThan(10);
    assertThat(relay.upkeep.indexStatuses())
        .map(IndexStatus::state)
        .containsExactly(IndexStatus.State.FAILED);

    relay.couch.fails = request -> false;
    relay.run(40);
    assertThat(relay.upkeep.indexStatuses())
        .map(IndexStatus::state)
        .containsExactly(IndexStatus.State.READY);
  }

  private void fill(int periods) {
    relay.configure("{'db': {'keep': '400h', 'period': '1h'}}");
    relay.append(
        IntStream.range(0, periods)
            .mapToObj(n -> relay.message("old" + n, Duration.ofHours(n)))
            .toList());
    relay.run(15);
  }

  @Test
  void finishedPeriodsCostNextToNothing() {
    fill(60);
    int before = relay.couch.requests.get();
    relay.run(60);
    assertThat((relay.couch.requests.get() - before) / 60).as("requests a second").isLessThan(10);
  }

  @Test
  void aFollowerMissesNothingWhicheverPeriodTakesTheWrite() {
    fill(20);
    var follower = relay.store.follow(Selection.ALL, null);
    String start = follower.position();
    assertThat(start).as("no sequence of a closed period").hasSizeLessThan(60);

    relay.append(
        List.of(
            relay.message("imported", Duration.ofHours(15)),
            relay.message("inNewPeriod", Duration.ofHours(50))));
    assertThat(read(follower, 1)).containsExactlyInAnyOrder("imported", "inNewPeriod");
    relay.run(15);
    assertThat(read(follower, 1)).isEmpty();
    String middle = follower.position();
    assertThat(middle).hasSizeLessThan(60);

    storeUnseen(periods().get(3), relay.message("unannounced", Duration.ofHours(17)));
    assertThat(read(follower, 25)).containsExactly("unannounced");
    relay.run(130);
    relay.restart();
    assertThat(read(relay.store.follow(Selection.ALL, middle), 1)).containsExactly("unannounced");
    assertThat(read(relay.store.follow(Selection.ALL, start), 1))
        .containsExactlyInAnyOrder("imported", "inNewPeriod", "unannounced");
  }

  @Test
  void aPositionStaysShortHoweverManyPeriodsAreOpenAndLeavesNoGap() {
    relay.configure("{'db': {'keep': '400h', 'period': '1h'}}");
    relay.append("first", 1);
    var follower = relay.store.follow(Selection.ALL, null);
    relay.append(
        IntStream.range(1, 100).mapToObj(n -> published("old" + n, Duration.ofHours(n))).toList());
    assertThat(read(follower, 1)).hasSize(99);
    String position = follower.position();
    assertThat(position).hasSizeLessThanOrEqualTo(2_000);

    relay.append(
        List.of(published("inOldest", Duration.ofHours(99)), published("inNewest", Duration.ZERO)));
    assertThat(read(relay.store.follow(Selection.ALL, position), 1))
        .contains("inOldest", "inNewest")
        .doesNotContain("first0", "old1");
  }

  @Test
  void aStepThatFailsLeavesThePositionBeforeWhatItHasNotReturned() {
    fill(2);
    var follower = relay.store.follow(Selection.ALL, null);
    relay.append(List.of(relay.message("late", Duration.ofHours(1))));
    String newest = periods().get(1);
    relay.couch.fails = request -> request.endsWith(newest + "/_changes");
    assertThatThrownBy(() -> read(follower, 1)).hasMessageContaining("a damaged file");
    relay.couch.fails = request -> false;

    assertThat(read(relay.store.follow(Selection.ALL, follower.position()), 1))
        .containsExactly("late");
    assertThat(read(follower, 1)).containsExactly("late");
  }

  @Test
  void aPositionOfTheLastReleaseKeepsItsFinishedPeriodsUntilTheFirstRoundEnds() {
    fill(3);
    String released = "1-a.20191231t230000z-1h";
    String position = relay.store.follow(Selection.ALL, released).position();

    assertThat(read(relay.store.follow(Selection.ALL, position), 1)).containsExactly("old0");
  }

  private List<String> read(MessageFollower follower, int seconds) {
    List<String> ids = new ArrayList<>();
    for (int i = 0; i < seconds; i++) {
      relay.clock.advance(Duration.ofSeconds(1));
      follower.next(Duration.ZERO).forEach(it -> ids.add(it.id()));
    }
    return ids;
  }

  @Test
  void aChangeOfThePlainDatabasesRightsReachesEveryPeriod() {
    relay.configure("{'db': {'keep': '1h', 'period': '2m'}}");
    runFor(Duration.ofMinutes(4));
    relay.db("db").security =
        Json.object().set("members", Json.object().set("names", Json.array().add("ada")));
    runFor(Duration.ofMinutes(2));
    assertThat(periods())
        .hasSizeGreaterThan(2)
        .allMatch(name -> relay.db(name).security.equals(relay.db("db").security));
  }

  @Test
  void aPeriodThatIsDroppedWhileItIsSurveyedIsLeftOut() {
    relay.configure("{'db': {'keep': '1h', 'period': '2m'}}");
    runFor(Duration.ofMinutes(4));
    String dropped = periods().get(0);
    relay.couch.fails =
        request -> request.contains(dropped) && relay.couch.databases.remove(dropped) != null;
    assertThat(relay.store.diskUse().databases())
        .map(DiskUse.Part::name)
        .isNotEmpty()
        .doesNotContain(dropped);
  }
}

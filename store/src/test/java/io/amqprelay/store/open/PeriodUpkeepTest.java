package io.amqprelay.store.open;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.MessageFollower;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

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
    relay
        .db(periods().get(1))
        .put(
            "mtwice",
            null,
            (ObjectNode)
                Json.read(relay.message("mtwice", Duration.ofMinutes(29)).document().json()));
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

    relay.clock.advance(Duration.ofHours(2).minusSeconds(3));
    var disk = relay.store.diskUse();
    long inTwoHours = disk.databases().get(1).totalBytes();
    assertThat(disk.projectedBytes())
        .isPositive()
        .isCloseTo(inTwoHours * 12 * 97, withinPercentage(1));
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

    relay
        .db(periods().get(3))
        .put(
            "unannounced",
            null,
            (ObjectNode)
                Json.read(relay.message("unannounced", Duration.ofHours(17)).document().json()));
    assertThat(read(follower, 25)).containsExactly("unannounced");
    relay.run(130);
    relay.restart();
    assertThat(read(relay.store.follow(Selection.ALL, middle), 1)).containsExactly("unannounced");
    assertThat(read(relay.store.follow(Selection.ALL, start), 1))
        .containsExactlyInAnyOrder("imported", "inNewPeriod", "unannounced");
  }

  private List<String> read(MessageFollower follower, int seconds) {
    List<String> ids = new ArrayList<>();
    for (int i = 0; i < seconds; i++) {
      relay.clock.advance(Duration.ofSeconds(1));
      follower.next(Duration.ZERO).forEach(it -> ids.add(it.id()));
    }
    return ids;
  }
}

package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages 0 to 3 are published, confirmed and delivered. The even ones have an id. */
class ClusterChecksTest {
  private final QueueHistory history = new QueueHistory("q", QueueType.QUORUM);

  @BeforeEach
  void publishAndDeliver() {
    for (int n = 0; n < 4; n++) {
      history.confirm(history.publish());
      history.deliver(n, n);
    }
  }

  @Test
  void orderIsNotPromisedButEveryMessageIs() {
    assertThat(check(3, 2, 1, 0).breaches()).isZero();
    assertThat(check(3, 2, 0).lost()).isOne();
  }

  @Test
  void aRedeliveryExcusesARepeatOnlyOfAMessageWithoutAnId() {
    assertThat(check(0, 1, 1, 2, 3).repeatedWithoutCause()).isOne();
    history.deliver(1, 10);
    history.deliver(2, 11);
    assertThat(check(0, 1, 1, 2, 3).breaches()).isZero();
    assertThat(check(0, 1, 2, 2, 3).repeatedWithId()).isOne();
  }

  @Test
  void storingHasGoneOnOnlyOnceANewMessageAndAllOlderOnesAreAcked() {
    history.ack(0);
    history.ack(3);
    assertThat(history.caughtUpTo(2)).as("1 is held").isFalse();
    history.ack(1);
    assertThat(history.caughtUpTo(2)).isTrue();
    history.ack(2);
    assertThat(history.caughtUpTo(4)).as("nothing new is acked").isFalse();
  }

  @Test
  void noStoringForOverThirtySecondsIsABreach() {
    assertThat(breachesAfter(Duration.ofSeconds(30))).isEmpty();
    assertThat(breachesAfter(Duration.ofSeconds(31)))
        .singleElement()
        .asString()
        .startsWith("slow recovery: stall a CouchDB node");
  }

  private static List<String> breachesAfter(Duration time) {
    var fault = new InjectedFault(ClusterFaultType.STALL_COUCHDB_NODE, 1, 0, 0, time.toNanos());
    return new LedgerReport(List.of(), List.of(fault), List.of()).breaches();
  }

  private MessageCounts check(int... stored) {
    return Checker.checkOnCluster(
        history,
        IntStream.range(0, stored.length)
            .mapToObj(seq -> new LedgerDocument("q", seq, stored[seq], true))
            .toList());
  }
}

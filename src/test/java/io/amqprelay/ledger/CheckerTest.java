package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Messages 0 to 5 are published and confirmed. The even ones have an id. */
class CheckerTest {
  private final List<InjectedFault> faults = new ArrayList<>();
  private QueueHistory history = published(QueueType.CLASSIC);
  private long clock;

  @Test
  void aFaithfulFeedHasNoBreach() {
    deliver(0, 1, 2, 3, 4, 5);
    assertThat(check(0, 1, 2, 3, 4, 5)).isEqualTo(new MessageCounts(6, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  }

  @Test
  void aConfirmedMessageWithNoDocumentIsLost() {
    deliver(0, 1, 2, 3, 4);
    MessageCounts counts = check(0, 1, 3, 4);
    assertOnlyBreach(counts, 2, counts.lost());
  }

  @Test
  void anUnconfirmedMessageMayBeStoredOrNot() {
    history.publish();
    history.publish();
    deliver(0, 1, 2, 3, 4, 5, 7);
    assertThat(check(0, 1, 2, 3, 4, 5, 7).breaches()).isZero();
  }

  @Test
  void aDocumentThatNobodyPublishedIsUnexpected() {
    deliver(0, 1, 2, 3, 4, 5, 9);
    MessageCounts counts = check(0, 1, 2, 3, 4, 5, 9, -1);
    assertOnlyBreach(counts, 2, counts.unexpected());
  }

  @Test
  void aDamagedDocumentIsUnexpectedAndItsMessageLost() {
    deliver(0);
    MessageCounts counts =
        Checker.check(history, List.of(new LedgerDocument("q", 0, 0, false)), faults, true);
    assertThat(counts.unexpected()).isEqualTo(1);
    assertThat(counts.lost()).isEqualTo(6);
  }

  @Test
  void aDocumentIsIntactOnlyWithItsMessagesContent() {
    ObjectNode document = new ObjectMapper().createObjectNode();
    document.put("feed", "q").put("routing_key", "q").put("listener", "q").put("seq", 7);
    document.put("v", 2).put("format", "json").putObject("body").put("n", 2);
    document.putObject("properties").put("message_id", new LedgerMessage("q", 2).id());
    assertThat(LedgerDocument.from(document)).isEqualTo(new LedgerDocument("q", 7, 2, true));
    for (String field : List.of("body", "properties", "routing_key", "listener")) {
      assertThat(LedgerDocument.from(document.deepCopy().put(field, "other")).intact())
          .as(field)
          .isFalse();
    }
  }

  @Test
  void aCrashMayRepeatAMessageWithoutAnId() {
    deliver(0, 1, 2, 3);
    inject(FaultType.KILL_RELAY);
    deliver(2, 3, 4, 5);
    assertThat(check(0, 1, 2, 3, 3, 4, 5))
        .isEqualTo(new MessageCounts(6, 0, 2, 1, 0, 0, 0, 0, 0, 0));
  }

  @Test
  void aCrashMayNotRepeatAMessageWithAnId() {
    deliver(0, 1, 2, 3);
    inject(FaultType.KILL_RELAY);
    deliver(2, 3, 4, 5);
    MessageCounts counts = check(0, 1, 2, 2, 3, 4, 5);
    assertOnlyBreach(counts, 1, counts.repeatedWithId());
  }

  @Test
  void aCrashMayNotRepeatAnyMessageOfAStream() {
    history = published(QueueType.STREAM);
    deliver(0, 1, 2, 3);
    inject(FaultType.KILL_RELAY);
    deliver(3, 4, 5);
    MessageCounts counts = check(0, 1, 2, 3, 3, 4, 5);
    assertOnlyBreach(counts, 1, counts.repeatedWithId());
  }

  @Test
  void aPublishersSecondCopyMayNotBeStored() {
    history.publishAgain(0);
    deliver(0, 1, 2, 3, 4, 5, 0);
    MessageCounts counts = check(0, 1, 2, 3, 4, 5, 0);
    assertOnlyBreach(counts, 1, counts.repeatedWithId());
  }

  @Test
  void aRepeatNeedsARedelivery() {
    deliver(0, 1, 2, 3);
    inject(FaultType.KILL_RELAY);
    deliver(4, 5);
    MessageCounts counts = check(0, 1, 1, 2, 3, 4, 5);
    assertOnlyBreach(counts, 1, counts.repeatedWithoutCause());
  }

  @Test
  void neighboursThatSwapAreOutOfOrderEvenBesideACrash() {
    deliver(0, 1, 2, 3);
    inject(FaultType.KILL_RELAY);
    deliver(3, 4, 5);
    MessageCounts counts = check(0, 2, 1, 3, 4, 5);
    assertOnlyBreach(counts, 1, counts.outOfOrder());
  }

  @ParameterizedTest
  @EnumSource(names = {"KILL_RELAY", "KILL_RABBITMQ", "CUT_RABBITMQ", "STALL_RABBITMQ"})
  void aMessageInFlightMayMoveToWhereItWasRedelivered(FaultType fault) {
    deliver(0, 1, 2);
    inject(fault);
    deliver(3, 1, 4, 5);
    assertThat(check(0, 2, 3, 1, 4, 5).breaches()).isZero();
    assertThat(check(0, 2, 3, 1, 4, 5).moved()).isEqualTo(1);
    assertThat(check(0, 2, 3, 4, 5, 1).outOfOrder()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"KILL_COUCHDB", "CUT_COUCHDB", "STALL_COUCHDB"})
  void aCouchDbOutageExcusesNeitherAMoveNorARepeat(FaultType fault) {
    deliver(0, 1, 2);
    inject(fault);
    deliver(1, 3, 4, 5);
    assertThat(check(0, 2, 1, 3, 4, 5).outOfOrder()).isEqualTo(1);
    assertThat(check(0, 1, 2, 1, 3, 4, 5).repeatedWithoutCause()).isEqualTo(1);
  }

  @Test
  void anEarlierOrLaterCrashExcusesNothing() {
    inject(FaultType.KILL_RELAY);
    deliver(0, 1, 2, 1, 3, 4, 5);
    inject(FaultType.KILL_RELAY);
    assertThat(check(0, 2, 1, 3, 4, 5).outOfOrder()).isEqualTo(1);
  }

  @Test
  void aSharedQueuePromisesNoOrder() {
    deliver(0, 1, 2, 3, 4, 5);
    assertThat(check(5, 4, 3, 2, 1, 0).outOfOrder()).isEqualTo(5);
    assertThat(Checker.check(history, feed(5, 4, 3, 2, 1, 0), faults, false).breaches()).isZero();
  }

  private static void assertOnlyBreach(MessageCounts counts, int expected, int counted) {
    assertThat(counted).isEqualTo(expected);
    assertThat(counts.breaches()).isEqualTo(expected);
  }

  private static QueueHistory published(QueueType type) {
    QueueHistory history = new QueueHistory("q", type);
    IntStream.range(0, 6).forEach(unused -> history.confirm(history.publish()));
    return history;
  }

  private void deliver(int... numbers) {
    IntStream.of(numbers).forEach(n -> history.deliver(n, clock++));
  }

  private void inject(FaultType type) {
    faults.add(new InjectedFault(type, 1, clock++, clock++, clock++));
  }

  private MessageCounts check(int... numbers) {
    return Checker.check(history, feed(numbers), faults, true);
  }

  /** Last first, since CouchDB lists documents by id and not by seq. */
  private static List<LedgerDocument> feed(int... numbers) {
    List<LedgerDocument> feed = new ArrayList<>();
    IntStream.of(numbers).forEach(n -> feed.add(0, new LedgerDocument("q", feed.size(), n, true)));
    return feed;
  }
}

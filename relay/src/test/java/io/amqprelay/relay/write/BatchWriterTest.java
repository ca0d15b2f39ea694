package io.amqprelay.relay.write;

import static io.amqprelay.relay.write.DeliveryOutcome.REJECTED;
import static io.amqprelay.relay.write.DeliveryOutcome.REPEATED;
import static io.amqprelay.relay.write.DeliveryOutcome.STORED;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.connect.ServerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchWriterTest {
  private final FakeDestination db = new FakeDestination();
  private final PendingWrites pending = new PendingWrites();
  private final MemoryAccount memory =
      new MemoryAccount(new MemoryLimiter(MemoryBudget.WRITES), Duration.ZERO);
  private final List<String> setAside = new ArrayList<>();
  private BatchWriter writer =
      new BatchWriter(
          db,
          pending,
          (rejection, deliveries) ->
              setAside.add(rejection.received().id() + " " + rejection.reason()));

  @Test
  void acksWhatIsWrittenOrExistsAndNothingElse() {
    db.stored.add("old");
    db.rowErrors.putAll(Map.of("refused", "forbidden", "failed", "unknown_error"));
    var deliveries = deliver("new", "old", "refused", "failed");

    assertThat(write()).isEqualTo("CouchDB failed on a document: unknown_error: why");

    assertThat(acks(deliveries)).containsExactly(STORED, REPEATED, null, null);
    assertThat(setAside).containsExactly("refused forbidden: why");
    assertThat(pending.size()).isOne();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 200, 202, 400, 401, 403, 404, 409, 413, 417, 429, 500, 502, 503})
  void whileEveryRequestGetsThisStatusNothingIsAckedOrSetAside(int status) {
    db.status = ids -> status;
    var deliveries = deliver("a", "b");

    for (int attempt = 0; attempt < 10; attempt++) {
      assertThat(write()).contains("answered " + status);
    }
    assertThat(acks(deliveries)).containsOnlyNulls();
    assertThat(setAside).isEmpty();

    db.status = ids -> 201;
    assertThat(write()).isNull();
    assertThat(acks(deliveries)).containsExactly(STORED, STORED);
    assertThat(memory.isEmpty()).isTrue();
  }

  @Test
  void aMessageThatHasExpiredWhileItWaitedIsStoredUnderANewSeq() {
    db.oldest = 5_000_000;
    var deliveries = deliver("late");
    assertThat(write()).isNull();
    assertThat(acks(deliveries)).containsExactly(STORED);
    assertThat(db.stored).containsExactly("late");
  }

  @Test
  void copiesThatWaitTogetherShareOneWrite() {
    var deliveries = deliver("a", "a");

    assertThat(write()).isNull();

    assertThat(db.requests).containsExactly(List.of("a"));
    assertThat(acks(deliveries)).containsExactly(STORED, REPEATED);
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 413})
  void aDocumentThatFailsItsRequestIsFoundByHalving(int status) {
    db.status = ids -> ids.contains("c") ? status : 201;
    var deliveries = deliver("a", "b", "c", "d");

    assertThat(write()).isNull();

    assertThat(db.requests)
        .map(ids -> String.join("", ids))
        .containsExactly("abcd", "ab", "cd", "c", "d");
    assertThat(acks(deliveries)).containsExactly(STORED, STORED, null, STORED);
    assertThat(setAside).containsExactly("c why");
  }

  @Test
  void aFailingDocumentIsSetAsideAtItsThirdFailureIfOthersAreStored() {
    db.status = ids -> ids.contains("bad") ? 500 : 201;
    deliver("bad", "good");

    assertThat(attemptsUntilDone()).isEqualTo(3);
    assertThat(setAside).containsExactly("bad 500 why");
  }

  @Test
  void whatWasStoredBeforeADocumentFailedDoesNotCountAgainstIt() {
    deliver("good");
    write();
    db.status = ids -> ids.isEmpty() ? 201 : 500;
    deliver(8);

    assertThat(attemptsUntilDone()).isEqualTo(6);
    assertThat(setAside).hasSize(8);
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 100})
  void manyFailingDocumentsAreTheServersFault(int count) {
    db.status = ids -> ids.isEmpty() ? 201 : 500;
    deliver(count);

    for (int attempt = 0; attempt < 100; attempt++) {
      db.requests.clear();
      assertThat(write()).contains("500 why");
      assertThat(db.requests).as("the halving ends early").hasSizeLessThan(30);
    }
    assertThat(setAside).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"forbidden", "unknown_error"})
  void theRejectedDatabaseKeepsWhatItDoesNotTakeUntilItsChannelCloses(String error) {
    writer = new BatchWriter(db, pending, null);
    db.rowErrors.put("refused", error);
    db.maxBatchBytes = 1;
    var deliveries = deliver("refused", "taken");

    assertThat(write()).contains(error);
    assertThat(write()).isNull();

    assertThat(acks(deliveries)).containsExactly(null, REJECTED);
    assertThat(pending.size()).isOne();
    deliveries.get(0).channelOpen = false;
    assertThat(pending.takeBatch(1)).isEmpty();
    assertThat(deliveries.get(0).givenBack).isTrue();
  }

  @Test
  void aWriteIsDroppedOnlyIfNoDeliveryCanBeAckedAndItHasNotFailed() {
    db.rowErrors.put("failed", "unknown_error");
    var failed = deliver("failed").get(0);
    write();
    var deliveries = deliver("closed", "shared", "shared");
    List.of(failed, deliveries.get(0), deliveries.get(1)).forEach(it -> it.channelOpen = false);

    write();

    assertThat(db.requests.get(1)).containsExactly("failed", "shared");
    assertThat(deliveries).map(it -> it.givenBack).containsExactly(true, false, false);
  }

  @Test
  void aBatchEndsAtAThousandDocumentsOrAtItsBytes() {
    deliver(1_003);
    assertThat(pending.takeBatch(Long.MAX_VALUE)).hasSize(1_000);
    assertThat(pending.takeBatch(2L * "{'_id':'1000'}".length())).hasSize(2);
    assertThat(pending.hasQueued()).isTrue();
    assertThat(pending.takeBatch(1)).hasSize(1);
    assertThat(pending.hasQueued()).isFalse();
  }

  @Property(seed = "9", tries = 100)
  void throughAnyAnswersOnlyWhatIsStoredIsAcked(@ForAll Random random) {
    var test = new BatchWriterTest();
    var statuses = List.of(201, 201, 201, 202, 0, 400, 413, 429, 500, 503);
    var deliveries = test.deliver(20);
    var confirmed = new HashSet<String>();
    test.db.status =
        ids -> {
          int status = statuses.get(random.nextInt(statuses.size()));
          test.db.rowErrors.clear();
          for (var id : ids) {
            if (random.nextInt(4) == 0) {
              test.db.rowErrors.put(id, random.nextBoolean() ? "forbidden" : "unknown_error");
            } else if (status == 201) {
              confirmed.add(id);
            }
          }
          return status;
        };

    test.attemptsUntilDone();

    var acked = deliveries.stream().filter(it -> it.acked != null).map(it -> it.received.id());
    assertThat(acked).containsExactlyInAnyOrderElementsOf(confirmed);
    assertThat(confirmed.size() + test.setAside.size()).isEqualTo(20);
  }

  @Test
  void aCopyThatWaitedBehindARefusedOneIsWrittenByItself() {
    db.rowErrors.put("key", "forbidden");
    var deliveries = deliver("key", "key");

    assertThat(write()).isNull();
    assertThat(setAside).hasSize(1);
    assertThat(acks(deliveries)).containsOnlyNulls();

    db.rowErrors.clear();
    assertThat(write()).isNull();
    assertThat(acks(deliveries)).containsExactly(null, STORED);
  }

  @Test
  void aRepeatInABatchThatWasTooLargeCountsAsARepeat() {
    db.stored.add("old");
    db.status = ids -> ids.size() > 1 ? 413 : 201;
    var deliveries = deliver("old", "new");

    assertThat(write()).isNull();

    assertThat(acks(deliveries)).containsExactly(REPEATED, STORED);
  }

  private List<FakeDelivery> deliver(int count) {
    return deliver(IntStream.range(0, count).mapToObj(String::valueOf).toArray(String[]::new));
  }

  private List<FakeDelivery> deliver(String... ids) {
    var deliveries = Stream.of(ids).map(FakeDelivery::new).toList();
    deliveries.forEach(it -> pending.add(it.received, it.document(), memory.hold(it, 1)));
    return deliveries;
  }

  /** Returns why the batch is not finished; null if it is. */
  private String write() {
    var batch = pending.takeBatch(db.maxBatchBytes);
    try {
      writer.write(batch);
      return null;
    } catch (ServerException e) {
      pending.putBack(batch);
      return e.getMessage();
    }
  }

  private int attemptsUntilDone() {
    return IntStream.rangeClosed(1, 1_000).filter(n -> write() == null).findFirst().orElseThrow();
  }

  private static List<DeliveryOutcome> acks(List<FakeDelivery> deliveries) {
    return deliveries.stream().map(it -> it.acked).toList();
  }
}

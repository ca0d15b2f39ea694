package io.amqprelay.relay.live;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.MessageStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LiveMessagesTest {
  private final FakeChanges couch = new FakeChanges();
  private final MessageStore feeds = couch.feeds();
  private final LiveMessages live = new LiveMessages(Duration.ofMillis(200));

  LiveMessagesTest() throws IOException {}

  @AfterEach
  void stop() {
    couch.close();
  }

  @Test
  void oneReaderServesAllAndEndsWithTheLastSubscriber() {
    couch.store("f0");
    var all = IntStream.range(0, 100).mapToObj(n -> subscribe("f" + n, null)).toList();
    await(() -> all.stream().noneMatch(it -> it.positions.isEmpty()));

    IntStream.range(0, 100).forEach(n -> couch.store("f" + n));

    await(() -> IntStream.range(0, 100).allMatch(n -> all.get(n).numbers.equals(List.of(n + 1))));
    assertThat(couch.mostAtOnce).hasValue(1);
    all.forEach(it -> live.unsubscribe(feeds, it));
    await(
        () -> {
          int before = couch.requests.get();
          return !Deadline.in(Duration.ofMillis(300)).await(() -> couch.requests.get() > before);
        });
    var next = subscribe("f0", null);
    await(() -> next.positions.contains("101-a"));
  }

  @Test
  void aQuietSubscriberGetsNewPositionsWhileOtherFeedsAreBusy() {
    var quiet = subscribe("quiet", null);

    await(
        () -> {
          couch.store("busy");
          return quiet.positions.stream().distinct().count() > 3;
        });
    assertThat(quiet.numbers).isEmpty();
  }

  /** Each answer to the catch-up is out of date when it arrives, and the shared reader is ahead. */
  @Test
  void aSubscriberThatResumesMissesNothingThatIsStoredWhileItJoins() {
    var current = subscribe("f", null);
    await(() -> !current.positions.isEmpty());
    IntStream.range(0, 2_500).forEach(n -> couch.store("f"));
    couch.duringCatchUp =
        () -> {
          couch.store("f");
          int stored = couch.size();
          Deadline.in(Duration.ofMillis(300)).await(() -> current.numbers.size() >= stored);
        };

    var resumed = subscribe("f", "0-a");

    await(() -> resumed.numbers.size() >= 2_500 && resumed.numbers.contains(couch.size() - 1));
    assertThat(resumed.numbers.stream().distinct().count()).isEqualTo(couch.size());
  }

  @Test
  void aThousandThatResumeAtOnceShareAFewReaders() {
    IntStream.range(0, 3_000).forEach(n -> couch.store("f" + n % 1_000));
    var catchUps = new AtomicInteger();
    couch.duringCatchUp = catchUps::incrementAndGet;

    var all = IntStream.range(0, 1_000).mapToObj(n -> subscribe("f" + n, n % 3 + "-a")).toList();

    await(() -> all.stream().allMatch(it -> it.numbers.size() == 3));
    IntStream.range(0, 1_000).forEach(n -> couch.store("f" + n));
    await(() -> IntStream.range(0, 1_000).allMatch(n -> all.get(n).numbers.contains(3_000 + n)));
    assertThat(couch.mostAtOnce).hasValueLessThanOrEqualTo(1 + LiveMessages.CATCH_UP_READERS);
    assertThat(catchUps).hasValueLessThan(100);
  }

  @Test
  void thoseWhoResumeBehindAGroupThatIsBeingReadAreAnsweredAndFormOneMore() {
    IntStream.range(0, 2_500).forEach(n -> couch.store("f"));
    var steps = new AtomicInteger();
    var open = new AtomicBoolean();
    couch.duringCatchUp = () -> await(steps.incrementAndGet() == 1 ? () -> true : open::get);
    var all = new ArrayList<RecordingSubscriber>();

    for (int n = 0; n < 4; n++) {
      var next = subscribe("f", "0-a");
      all.add(next);
      await(() -> next.positions.size() > 2 && steps.get() > 1);
    }
    assertThat(steps).hasValue(2);
    open.set(true);

    await(() -> all.stream().allMatch(it -> it.numbers.size() == 2_500));
    assertThat(steps).hasValue(6);
  }

  @Test
  void aCatchUpWaitsForItsClientAndHoldsUpNoOther() {
    IntStream.range(0, 10).forEach(n -> couch.store("f"));
    var slow = new RecordingSubscriber(Selection.ofFeed("f"));
    slow.idle = false;
    live.subscribe(feeds, slow, "0-a");

    var other = subscribe("f", "0-a");

    await(() -> other.numbers.size() == 10);
    assertThat(slow.numbers).isEmpty();
    slow.idle = true;
    await(() -> slow.numbers.size() == 10);
  }

  @Test
  void aCatchUpOnACopyThatLagsDoesNotJoinBeforeTheCopyHasEverything() {
    IntStream.range(0, 10).forEach(n -> couch.store("f"));
    couch.copyBHas = 6;
    var resumed = subscribe("f", "0-b");
    await(() -> couch.readsOfCopyB.get() > 5);

    couch.copyBHas = 10;

    await(() -> resumed.numbers.size() == 10);
    couch.store("f");
    await(() -> resumed.numbers.contains(10));
  }

  @Test
  void anOutageEndsEverySubscriptionAndTheNextOneStartsAnew() {
    var current = subscribe("f", null);
    await(() -> !current.positions.isEmpty());
    couch.store("f");
    couch.failing = true;
    var resumed = subscribe("f", "0-b");
    await(() -> current.failure != null && resumed.failure != null);

    couch.failing = false;

    var next = subscribe("f", "0-a");
    await(() -> next.numbers.equals(List.of(0)));
  }

  private RecordingSubscriber subscribe(String feed, String position) {
    var subscriber = new RecordingSubscriber(Selection.ofFeed(feed));
    live.subscribe(feeds, subscriber, position);
    return subscriber;
  }

  private static void await(BooleanSupplier condition) {
    assertThat(Deadline.in(Duration.ofSeconds(30)).await(condition)).isTrue();
  }
}

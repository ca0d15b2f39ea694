package io.amqprelay.relay.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.relay.store.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class AcksTest {
  private final List<String> sent = new ArrayList<>();
  private final Acks acks =
      new Acks((tag, earlier) -> sent.add((earlier ? "up to " : "only ") + tag));

  @Test
  void acksNothingUntilTheOldestIsDone() {
    var tickets = expect(acks, 3);

    finish(tickets.get(2), Outcome.STORED);
    finish(tickets.get(1), Outcome.REJECTED);
    assertThat(sent).isEmpty();
    assertThat(acks.reached()).isNull();

    finish(tickets.get(0), Outcome.REPEATED);
    assertThat(sent).containsExactly("up to 3");
    assertThat(acks.reached().offset()).isEqualTo(3);
  }

  @Test
  void whatIsDoneBehindAGapIsAckedSinglyAtTheEndAndNothingAfterThat() {
    var tickets = expect(acks, 4);
    finish(tickets.get(0), Outcome.STORED);
    finish(tickets.get(1), Outcome.DROPPED);
    finish(tickets.get(2), Outcome.STORED);

    acks.ackAllDone();
    finish(tickets.get(3), Outcome.STORED);
    finish(acks.expect(5, null), Outcome.STORED);

    assertThat(sent).containsExactly("up to 1", "only 3");
    assertThat(acks.reached().offset()).isOne();
  }

  @Property(seed = "1", tries = 200)
  void inAnyOrderEachDoneDeliveryIsAckedOnceAndNoOther(
      @ForAll @IntRange(min = 1, max = 40) int count, @ForAll Random random) {
    var done = new HashSet<Long>();
    var unacked = new HashSet<>(LongStream.rangeClosed(1, count).boxed().toList());
    var broker =
        new Acks(
            (tag, earlier) -> {
              assertThat(unacked).contains(tag);
              var covered =
                  unacked.stream().filter(it -> it == tag || (earlier && it < tag)).toList();
              assertThat(done).containsAll(covered);
              unacked.removeAll(covered);
            });
    var tickets = expect(broker, count);
    var order = new ArrayList<>(unacked);
    Collections.shuffle(order, random);

    for (long tag : order) {
      boolean stored = random.nextInt(10) > 0;
      if (stored) {
        done.add(tag);
      }
      tickets.get((int) tag - 1).settle(stored ? Outcome.STORED : Outcome.DROPPED);
      broker.ackPrefix();
    }
    broker.ackAllDone();

    assertThat(broker.allSettled()).isTrue();
    assertThat(unacked).hasSize(count - done.size());
  }

  private static List<Acks.Ticket> expect(Acks acks, int count) {
    return LongStream.rangeClosed(1, count)
        .mapToObj(tag -> acks.expect(tag, new Position(tag, "")))
        .toList();
  }

  private void finish(Acks.Ticket ticket, Outcome outcome) {
    ticket.settle(outcome);
    acks.ackPrefix();
  }
}

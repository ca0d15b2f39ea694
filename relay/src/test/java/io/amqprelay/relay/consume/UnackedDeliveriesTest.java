package io.amqprelay.relay.consume;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.relay.stream.StreamPosition;
import io.amqprelay.relay.write.DeliveryOutcome;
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
  private final UnackedDeliveries acks =
      new UnackedDeliveries((tag, earlier) -> sent.add((earlier ? "up to " : "only ") + tag));

  @Test
  void acksNothingUntilTheOldestIsDone() {
    var tickets = expect(acks, 3);

    finish(tickets.get(2), DeliveryOutcome.STORED);
    finish(tickets.get(1), DeliveryOutcome.REJECTED);
    assertThat(sent).isEmpty();
    assertThat(acks.reached()).isNull();

    finish(tickets.get(0), DeliveryOutcome.REPEATED);
    assertThat(sent).containsExactly("up to 3");
    assertThat(acks.reached().offset()).isEqualTo(3);
  }

  @Test
  void whatIsDoneBehindAGapIsAckedSinglyAtTheEndAndNothingAfterThat() {
    var tickets = expect(acks, 4);
    finish(tickets.get(0), DeliveryOutcome.STORED);
    finish(tickets.get(1), DeliveryOutcome.DROPPED);
    finish(tickets.get(2), DeliveryOutcome.STORED);

    acks.ackAllDone();
    finish(tickets.get(3), DeliveryOutcome.STORED);
    finish(acks.expect(5, null), DeliveryOutcome.STORED);

    assertThat(sent).containsExactly("up to 1", "only 3");
    assertThat(acks.reached().offset()).isOne();
  }

  @Property(seed = "1", tries = 200)
  void inAnyOrderEachDoneDeliveryIsAckedOnceAndNoOther(
      @ForAll @IntRange(min = 1, max = 40) int count, @ForAll Random random) {
    var done = new HashSet<Long>();
    var unacked = new HashSet<>(LongStream.rangeClosed(1, count).boxed().toList());
    var broker =
        new UnackedDeliveries(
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
      tickets.get((int) tag - 1).settle(stored ? DeliveryOutcome.STORED : DeliveryOutcome.DROPPED);
      broker.ackPrefix();
    }
    broker.ackAllDone();

    assertThat(broker.allSettled()).isTrue();
    assertThat(unacked).hasSize(count - done.size());
  }

  private static List<UnackedDeliveries.Ticket> expect(UnackedDeliveries acks, int count) {
    return LongStream.rangeClosed(1, count)
        .mapToObj(tag -> acks.expect(tag, new StreamPosition(tag, "")))
        .toList();
  }

  private void finish(UnackedDeliveries.Ticket ticket, DeliveryOutcome outcome) {
    ticket.settle(outcome);
    acks.ackPrefix();
  }
}

package io.amqprelay.relay.consume;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.relay.stream.StreamPosition;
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

class UnackedDeliveriesTest {
  private final List<String> sent = new ArrayList<>();
  private final UnackedDeliveries acks =
      new UnackedDeliveries((tag, earlier) -> sent.add((earlier ? "up to " : "only ") + tag));

  @Test
  void acksNothingUntilTheOldestIsDone() {
    var entries = expect(acks, 3);

    finish(entries.get(2));
    finish(entries.get(1));
    assertThat(sent).isEmpty();
    assertThat(acks.reached()).isNull();

    finish(entries.get(0));
    assertThat(sent).containsExactly("up to 3");
    assertThat(acks.reached().offset()).isEqualTo(3);
  }

  @Test
  void whatIsDoneBehindAGapIsAckedSinglyAtTheEndAndNothingAfterThat() {
    var entries = expect(acks, 4);
    finish(entries.get(0));
    entries.get(1).giveBack();
    finish(entries.get(2));

    acks.ackAllDone();
    finish(entries.get(3));
    finish(acks.expect(5, null));

    assertThat(sent).containsExactly("up to 1", "only 3");
    assertThat(acks.reached().offset()).isOne();
  }

  @Test
  void whatIsDoneBehindADeliveryThatMayWaitLongIsAckedWithoutIt() {
    var entries = expect(acks, 4);
    finish(entries.get(1));
    entries.get(0).mayWaitLong();
    finish(entries.get(3));
    assertThat(sent).containsExactly("only 2", "only 4");
    assertThat(acks.reached()).isNull();

    finish(entries.get(0));
    finish(entries.get(2));
    assertThat(sent).containsExactly("only 2", "only 4", "up to 1", "up to 3");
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
    var entries = expect(broker, count);
    var order = new ArrayList<>(unacked);
    Collections.shuffle(order, random);

    for (long tag : order) {
      var entry = entries.get((int) tag - 1);
      if (random.nextInt(5) == 0) {
        entries.get(random.nextInt(count)).mayWaitLong();
      }
      if (random.nextInt(10) > 0) {
        done.add(tag);
        entry.complete();
      } else {
        entry.giveBack();
      }
      broker.ackPrefix();
    }
    broker.ackAllDone();

    assertThat(broker.allSettled()).isTrue();
    assertThat(unacked).hasSize(count - done.size());
  }

  private static List<UnackedDeliveries.Entry> expect(UnackedDeliveries acks, int count) {
    return LongStream.rangeClosed(1, count)
        .mapToObj(tag -> acks.expect(tag, new StreamPosition(tag, "", DropPaths.NONE)))
        .toList();
  }

  private void finish(UnackedDeliveries.Entry entry) {
    entry.complete();
    acks.ackPrefix();
  }
}

package io.amqprelay.http.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EventQueuesTest {
  private final EventQueues queues = new EventQueues();
  private final List<String> cut = new ArrayList<>();

  @Test
  void givesTheBytesInOrderWhateverTheirSizesAndThenHoldsNothing() {
    var random = new Random(12);
    var queue = newQueue("only");
    var added = new ByteArrayOutputStream();
    var written = new ByteArrayOutputStream();
    for (int n = 0; n < 500; n++) {
      var bytes = new byte[1 + random.nextInt(1 << random.nextInt(18))];
      random.nextBytes(bytes);
      queue.add(List.of(bytes, bytes));
      added.writeBytes(bytes);
      added.writeBytes(bytes);
      write(queue, random.nextInt(4), written);
    }
    write(queue, Integer.MAX_VALUE, written);

    assertThat(written.toByteArray()).isEqualTo(added.toByteArray());
    assertThat(queue.isEmpty()).isTrue();
    assertThat(queues.usedBytes()).isZero();
  }

  @Test
  void onlyTheClientThatIsFurthestBehindIsCut() {
    var reading = newQueue("reading");
    var stalled = newQueue("stalled");
    var written = new ByteArrayOutputStream();
    for (int n = 0; n < 20; n++) {
      var message = List.of(new byte[1 << 20]);
      reading.add(message);
      stalled.add(message);
      write(reading, Integer.MAX_VALUE, written);
    }

    assertThat(cut).containsExactly("stalled");
    assertThat(written.size()).isEqualTo(20 << 20);
    assertThat(stalled.next()).isNull();
    assertThat(queues.usedBytes()).isZero();
  }

  @Test
  void oneHugeMessageForThousandsGetsNobodyCut() {
    var message = List.of(new byte[20 << 20]);

    Stream.generate(() -> newQueue("any")).limit(5_000).forEach(queue -> queue.add(message));

    assertThat(cut).isEmpty();
  }

  private EventQueues.Queue newQueue(String name) {
    return queues.newQueue(() -> cut.add(name));
  }

  private static void write(EventQueues.Queue queue, int writes, ByteArrayOutputStream out) {
    for (int n = 0; n < writes; n++) {
      var bytes = queue.next();
      if (bytes == null) {
        return;
      }
      out.write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }
  }
}

package io.amqprelay.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Unchecked;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Publishes to the queues in turn, on a thread of its own, until as many messages are confirmed as
 * were asked for. A message that is never confirmed stays in doubt, and a new one takes its turn.
 */
final class Publisher implements AutoCloseable {
  private static final int WINDOW = 600;
  private static final int ONE_COPY_IN = 10;
  private static final int NEAR = 20;
  private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(10);

  private final Amqp amqp;
  private final List<QueueHistory> queues;
  private final Random random;
  private final AtomicInteger asked = new AtomicInteger();
  private final AtomicInteger confirmed = new AtomicInteger();
  private final Thread thread = new Thread(this::run, "publisher");
  private volatile boolean closed;
  private int turn;

  Publisher(Amqp amqp, List<QueueHistory> queues, long seed) {
    this.amqp = amqp;
    this.queues = queues;
    this.random = new Random(seed);
    thread.start();
  }

  /** Asks for more messages, and does not wait for them. */
  void publish(int count) {
    asked.addAndGet(count);
  }

  int asked() {
    return asked.get();
  }

  private void run() {
    while (!closed) {
      try {
        amqp.onChannel(this::publishOn);
      } catch (IllegalStateException | ShutdownSignalException brokerIsDown) {
        Unchecked.run(() -> Thread.sleep(100));
      }
    }
  }

  private Void publishOn(Channel channel) throws Exception {
    NavigableMap<Long, Runnable> confirms = new ConcurrentSkipListMap<>();
    channel.confirmSelect();
    channel.addConfirmListener(
        (tag, multiple) -> {
          Map<Long, Runnable> settled = confirms.subMap(multiple ? 0 : tag, true, tag, true);
          settled.values().forEach(Runnable::run);
          settled.clear();
        },
        (tag, multiple) -> confirms.subMap(multiple ? 0 : tag, true, tag, true).clear());
    while (!closed) {
      int count = Math.min(WINDOW, asked.get() - confirmed.get());
      for (int i = 0; i < count; i++) {
        publishNext(channel, confirms);
      }
      awaitConfirms(channel);
      if (count < WINDOW) {
        Thread.sleep(10);
      }
    }
    return null;
  }

  /** Asking for the connection makes the client leave a stalled node, which ends the wait. */
  private void awaitConfirms(Channel channel) throws InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + CONFIRM_TIMEOUT.toNanos();
    while (true) {
      try {
        channel.waitForConfirms(200);
        return;
      } catch (TimeoutException notYet) {
        if (closed
            || System.nanoTime() > deadline
            || !amqp.connection().equals(channel.getConnection())) {
          throw notYet;
        }
      }
    }
  }

  private void publishNext(Channel channel, Map<Long, Runnable> confirms) throws IOException {
    QueueHistory queue = queues.get(turn++ % queues.size());
    int n = queue.publish();
    confirms.put(
        channel.getNextPublishSeqNo(),
        () -> {
          queue.confirm(n);
          confirmed.incrementAndGet();
        });
    send(channel, new LedgerMessage(queue.queue(), n));
    // A near copy meets its original in one batch; a far one comes many crashes later.
    int earlier = n - random.nextInt(1 + (random.nextBoolean() ? Math.min(n, NEAR) : n));
    if (LedgerMessage.hasId(earlier) && random.nextInt(ONE_COPY_IN) == 0) {
      queue.publishAgain(earlier);
      send(channel, new LedgerMessage(queue.queue(), earlier));
    }
  }

  private static void send(Channel channel, LedgerMessage message) throws IOException {
    channel.basicPublish("", message.queue(), message.properties(), message.body().getBytes(UTF_8));
  }

  @Override
  public void close() {
    closed = true;
    amqp.close();
    Unchecked.run(thread::join);
    // The thread may have connected again before it saw that it was closed.
    amqp.close();
  }
}

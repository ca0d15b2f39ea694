package io.amqprelay.relay.consume;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.stream.MissingOffsetException;
import io.amqprelay.relay.stream.StreamPosition;
import io.amqprelay.relay.stream.StreamStart;
import io.amqprelay.relay.write.AckHandle;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One consumer on a channel of its own. Delivery tags never leave it, so none is used on another
 * channel. Thread-safe.
 *
 * <p>Once stopped, it ignores further deliveries, which go back when the channel closes. It sends
 * no {@code basic.cancel}: that would let the next single active consumer overtake what it still
 * holds.
 */
final class QueueConsumer extends DefaultConsumer {
  private static final Logger log = LoggerFactory.getLogger(QueueConsumer.class);

  /** A write that ends after its delivery went back stores the message a second time. */
  private static final Duration LAST_WRITE = Duration.ofSeconds(5);

  private final AmqpConnection connection;
  private final Supplier<ListenerTarget> target;
  private final OutcomeCounts counts;
  private final ListenerContext context;
  private final PrefetchLimit prefetch;
  private final StreamStart stream;
  private final UnackedDeliveries acks = new UnackedDeliveries(this::ack);
  private final AtomicReference<@Nullable StopReason> stopReason = new AtomicReference<>();
  private final AtomicInteger toRedeliver = new AtomicInteger();

  /**
   * When to stop waiting for the writes under way; null unless {@link #giveBackHeld} was called.
   */
  private volatile @Nullable Deadline giveBackDue;

  /** Whether the broker has cancelled this consumer. */
  private volatile boolean cancelled;

  QueueConsumer(
      AmqpConnection connection,
      Supplier<ListenerTarget> target,
      OutcomeCounts counts,
      ListenerContext context,
      PrefetchLimit prefetch,
      StreamStart stream) {
    super(connection.channel());
    this.connection = connection;
    this.target = target;
    this.counts = counts;
    this.context = context;
    this.prefetch = prefetch;
    this.stream = stream;
  }

  void start(String queue) {
    connection.call(
        getChannel(),
        channel -> {
          channel.basicQos(prefetch.get());
          return channel.basicConsume(queue, false, stream.arguments(), this);
        });
  }

  @Override
  public void handleDelivery(
      String consumer, Envelope envelope, BasicProperties properties, byte[] body) {
    long oversized = AmqpConnection.skippedBytes(properties);
    if (stream instanceof StreamStart.Unchecked) {
      stop(new StopReason.Planned());
    } else if (oversized > 0) {
      stop(new StopReason.Oversized(oversized));
    }
    if (stopReason() != null) {
      toRedeliver.incrementAndGet();
      return;
    }
    try {
      boolean prefetchRose = prefetch.delivered(body.length);
      take(envelope, properties, body);
      if (prefetchRose) {
        stop(new StopReason.Planned());
      }
    } catch (MissingOffsetException e) {
      toRedeliver.incrementAndGet();
      stop(new StopReason.MissingOffset());
    } catch (RuntimeException e) {
      log.debug("a delivery failed", e);
      stop(new StopReason.Broken("unexpected " + e));
    }
  }

  private void take(Envelope envelope, BasicProperties properties, byte[] body) {
    AmqpMessage message = AmqpMessage.of(envelope, properties, body);
    ListenerTarget to = target.get();
    StreamPosition position = null;
    String idInStream = null;
    if (stream instanceof StreamStart.At start) {
      position = StreamPosition.of(properties, message, to.spec().command().drop());
      idInStream =
          DocumentIds.ofStreamed(start.stream(), position.offset(), position.fingerprint());
    }
    ReceivedMessage received =
        context.ids().assign(to.spec().id(), to.spec().command(), message, idInStream);
    AckHandle handle =
        new ChannelAckHandle(
            acks.expect(envelope.getDeliveryTag(), position),
            envelope.isRedeliver() || position != null);
    try {
      to.sink().accept(received, to.spec().command(), handle);
    } catch (RuntimeException e) {
      stop(new StopReason.Broken("unexpected " + e));
      handle.giveBack();
      throw e;
    }
  }

  private final class ChannelAckHandle implements AckHandle {
    private final UnackedDeliveries.Entry entry;
    private final boolean mayBeRepeat;

    ChannelAckHandle(UnackedDeliveries.Entry entry, boolean mayBeRepeat) {
      this.entry = entry;
      this.mayBeRepeat = mayBeRepeat;
    }

    @Override
    public boolean mayBeRepeat() {
      return mayBeRepeat;
    }

    @Override
    public boolean canBeAcked() {
      return giveBackDue == null && getChannel().isOpen();
    }

    @Override
    public void complete(DeliveryOutcome outcome) {
      counts.count(outcome);
      entry.complete();
      notifyIfFinished();
    }

    @Override
    public void giveBack() {
      if (canBeAcked() && stopReason() == null) {
        prefetch.memoryRanOut();
        stop(new StopReason.Planned());
      }
      toRedeliver.incrementAndGet();
      entry.giveBack();
      notifyIfFinished();
    }

    @Override
    public void sendAcks() {
      acks.ackPrefix();
    }

    @Override
    public void mayWaitLong() {
      // A stream resumes from the end of the acked prefix, and what it delivers again is found
      // stored.
      if (stream instanceof StreamStart.NoStream) {
        entry.mayWaitLong();
        acks.ackPrefix();
      }
    }
  }

  private void notifyIfFinished() {
    if (stopReason() != null && acks.allSettled()) {
      context.changed().run();
    }
  }

  private void ack(long tag, boolean multiple) {
    if (cancelled) {
      // After a consumer timeout, a late ack would make RabbitMQ 4.3 deliver to it again.
      return;
    }
    try {
      getChannel().basicAck(tag, multiple);
    } catch (IOException | ShutdownSignalException e) {
      log.debug("an ack came too late; the broker delivers those messages again", e);
    }
  }

  @Override
  public void handleCancel(String consumer) {
    cancelled = true;
    stop(
        new StopReason.Broken(
            "RabbitMQ cancelled the consumer, as it does when a queue is deleted,"
                + " or a delivery outlasts the consumer timeout"));
    // The consumer may have been stopped before, and must now stop writing too.
    context.changed().run();
  }

  /** Whether it still writes messages that the broker, having cancelled it, takes no ack for. */
  boolean writesAfterCancel() {
    return cancelled && getChannel().isOpen() && !acks.allSettled();
  }

  @Override
  public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
    // The loss of a whole connection is reported once, and not by each listener.
    stop(
        signal.isHardError() || signal.isInitiatedByApplication()
            ? new StopReason.Planned()
            : new StopReason.Broken(String.valueOf(connection.failure(signal).getMessage())));
  }

  /** Takes no more deliveries. If it is called twice, the first reason counts. */
  void stop(StopReason reason) {
    if (stopReason.compareAndSet(null, reason)) {
      context.changed().run();
    }
  }

  /** Stops, and has the deliveries whose write has not begun go back in place of being stored. */
  void giveBackHeld() {
    stop(new StopReason.Planned());
    if (giveBackDue == null) {
      giveBackDue = Deadline.in(LAST_WRITE);
    }
  }

  /** Whether no write is left that it should wait for. */
  boolean mayClose() {
    Deadline due = giveBackDue;
    return acks.allSettled() || (due != null && due.passed());
  }

  /** Null while it takes deliveries. */
  @Nullable StopReason stopReason() {
    return connection.isOpen() ? stopReason.get() : new StopReason.Planned();
  }

  UnackedDeliveries acks() {
    return acks;
  }

  /** The deliveries that the broker does not count as ready, and that are not done. */
  int held() {
    return getChannel().isOpen() ? acks.unsettled() + toRedeliver.get() : 0;
  }

  /** Gives back all that is not done. */
  void close() {
    acks.ackAllDone();
    connection.close(getChannel());
  }
}

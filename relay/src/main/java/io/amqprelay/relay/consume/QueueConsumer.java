package io.amqprelay.relay.consume;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.document.AmqpMessage;
import io.amqprelay.relay.document.DocumentIds;
import io.amqprelay.relay.document.ReceivedMessage;
import io.amqprelay.relay.stream.StreamPosition;
import io.amqprelay.relay.stream.StreamStart;
import io.amqprelay.relay.write.AckHandle;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One consumer on a channel of its own: delivery, receipt, lane, and later the ack. Delivery tags
 * never leave it, so none is used on another channel.
 *
 * <p>It ends by being sealed: further deliveries are passed over, and go back when the channel
 * closes. A cancel would let a single active consumer's successor overtake what is still held.
 */
final class QueueConsumer extends DefaultConsumer {
  /**
   * Three batches being written and three waiting. Bytes are bounded by the store, which blocks the
   * thread that delivers.
   */
  private static final int PREFETCH = 6_000;

  private static final Logger log = LoggerFactory.getLogger(QueueConsumer.class);

  private final AmqpConnection link;
  private final Supplier<ListenerTarget> route;
  private final OutcomeCounts tally;
  private final ListenerContext around;
  private final StreamStart stream;
  private final UnackedDeliveries acks = new UnackedDeliveries(this::ack);
  private final AtomicReference<@Nullable StopReason> ending = new AtomicReference<>();
  private final AtomicInteger passedOver = new AtomicInteger();

  QueueConsumer(
      AmqpConnection link,
      Supplier<ListenerTarget> route,
      OutcomeCounts tally,
      ListenerContext around,
      StreamStart stream) {
    super(link.channel());
    this.link = link;
    this.route = route;
    this.tally = tally;
    this.around = around;
    this.stream = stream;
  }

  void start(String queue) {
    link.call(
        getChannel(),
        channel -> {
          channel.basicQos(PREFETCH);
          return channel.basicConsume(queue, false, stream.arguments(), this);
        });
  }

  @Override
  public void handleDelivery(
      String consumer, Envelope envelope, BasicProperties properties, byte[] body) {
    long oversized = AmqpConnection.skippedBytes(properties);
    if (stream instanceof StreamStart.Unchecked) {
      seal(new StopReason.Planned());
    } else if (oversized > 0) {
      seal(new StopReason.Oversized(oversized));
    }
    if (ending() != null) {
      passedOver.incrementAndGet();
      return;
    }
    try {
      take(envelope.getDeliveryTag(), AmqpMessage.of(envelope, properties, body));
    } catch (RuntimeException e) {
      log.debug("a delivery failed", e);
      seal(new StopReason.Broken("unexpected " + e));
    }
  }

  private void take(long tag, AmqpMessage message) {
    StreamPosition position = null;
    String idInStream = null;
    if (stream instanceof StreamStart.At start) {
      position = StreamPosition.of(message);
      idInStream =
          DocumentIds.ofStreamed(start.stream(), position.offset(), position.fingerprint());
    }
    ListenerTarget to = route.get();
    ReceivedMessage receipt = around.stamps().receipt(to.spec(), message, idInStream);
    AckHandle handle = new ChannelAckHandle(acks.expect(tag, position));
    try {
      to.writer().accept(receipt, to.spec().command(), handle);
    } catch (RuntimeException e) {
      seal(new StopReason.Broken("unexpected " + e));
      handle.giveBack();
      throw e;
    }
  }

  private final class ChannelAckHandle implements AckHandle {
    private final UnackedDeliveries.Entry entry;

    ChannelAckHandle(UnackedDeliveries.Entry entry) {
      this.entry = entry;
    }

    @Override
    public boolean canBeAcked() {
      return getChannel().isOpen();
    }

    @Override
    public void complete(DeliveryOutcome outcome) {
      tally.count(outcome);
      entry.complete();
      notifyIfFinished();
    }

    @Override
    public void giveBack() {
      if (canBeAcked()) {
        seal(new StopReason.Planned());
      }
      passedOver.incrementAndGet();
      entry.giveBack();
      notifyIfFinished();
    }

    @Override
    public void sendAcks() {
      acks.ackPrefix();
    }
  }

  private void notifyIfFinished() {
    if (ending() != null && acks.allSettled()) {
      around.changed().run();
    }
  }

  private void ack(long tag, boolean andEarlier) {
    try {
      getChannel().basicAck(tag, andEarlier);
    } catch (IOException | ShutdownSignalException e) {
      log.debug("an ack came too late; the broker delivers those messages again", e);
    }
  }

  @Override
  public void handleCancel(String consumer) {
    seal(
        new StopReason.Broken(
            "RabbitMQ cancelled the consumer, as it does when a queue is deleted"));
  }

  @Override
  public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
    // The loss of a whole connection is reported once, and not by each listener.
    seal(
        signal.isHardError() || signal.isInitiatedByApplication()
            ? new StopReason.Planned()
            : new StopReason.Broken(String.valueOf(link.failure(signal).getMessage())));
  }

  /** The first reason stands. */
  void seal(StopReason reason) {
    if (ending.compareAndSet(null, reason)) {
      around.changed().run();
    }
  }

  /** Null while it takes deliveries. */
  @Nullable StopReason ending() {
    return link.isOpen() ? ending.get() : new StopReason.Planned();
  }

  UnackedDeliveries acks() {
    return acks;
  }

  /** The deliveries that the broker does not count as ready, and that are not done. */
  int held() {
    return getChannel().isOpen() ? acks.unsettled() + passedOver.get() : 0;
  }

  /** Gives back all that is not done. */
  void close() {
    acks.ackAllDone();
    link.close(getChannel());
  }
}

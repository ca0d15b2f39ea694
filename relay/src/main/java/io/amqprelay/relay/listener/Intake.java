package io.amqprelay.relay.listener;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.relay.broker.Link;
import io.amqprelay.relay.document.Ids;
import io.amqprelay.relay.document.Message;
import io.amqprelay.relay.document.Receipt;
import io.amqprelay.relay.store.Claim;
import io.amqprelay.relay.store.Outcome;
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
final class Intake extends DefaultConsumer {
  /**
   * Three batches being written and three waiting. Bytes are bounded by the store, which blocks the
   * thread that delivers.
   */
  private static final int PREFETCH = 6_000;

  private static final Logger log = LoggerFactory.getLogger(Intake.class);

  private final Link link;
  private final Supplier<Route> route;
  private final Tally tally;
  private final Surroundings around;
  private final StreamStart stream;
  private final Acks acks = new Acks(this::ack);
  private final AtomicReference<@Nullable Ending> ending = new AtomicReference<>();
  private final AtomicInteger passedOver = new AtomicInteger();

  Intake(Link link, Supplier<Route> route, Tally tally, Surroundings around, StreamStart stream) {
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
    long oversized = Link.skippedBytes(properties);
    if (stream instanceof StreamStart.Unchecked) {
      seal(new Ending.Planned());
    } else if (oversized > 0) {
      seal(new Ending.Oversized(oversized));
    }
    if (ending() != null) {
      passedOver.incrementAndGet();
      return;
    }
    try {
      take(envelope.getDeliveryTag(), Message.of(envelope, properties, body));
    } catch (RuntimeException e) {
      log.debug("a delivery failed", e);
      seal(new Ending.Broken("unexpected " + e));
    }
  }

  private void take(long tag, Message message) {
    Position position = null;
    String idInStream = null;
    if (stream instanceof StreamStart.At start) {
      position = Position.of(message);
      idInStream = Ids.ofStreamed(start.stream(), position.offset(), position.fingerprint());
    }
    Route to = route.get();
    Receipt receipt = around.stamps().receipt(to.spec(), message, idInStream);
    Acks.Ticket ticket = acks.expect(tag, position);
    boolean taken = false;
    try {
      taken =
          to.lane().offer(receipt, to.spec().command(), new Hold(ticket), () -> ending() == null);
    } finally {
      if (!taken) {
        ticket.settle(Outcome.DROPPED);
      }
    }
    if (!taken) {
      seal(new Ending.Planned());
    }
  }

  private final class Hold implements Claim {
    private final Acks.Ticket ticket;

    Hold(Acks.Ticket ticket) {
      this.ticket = ticket;
    }

    @Override
    public boolean abandoned() {
      return !getChannel().isOpen();
    }

    @Override
    public void settle(Outcome outcome) {
      tally.count(outcome);
      ticket.settle(outcome);
      if (ending() != null && acks.allSettled()) {
        around.changed().run();
      }
    }

    @Override
    public void acknowledge() {
      acks.ackPrefix();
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
    seal(new Ending.Broken("RabbitMQ cancelled the consumer, as it does when a queue is deleted"));
  }

  @Override
  public void handleShutdownSignal(String consumer, ShutdownSignalException signal) {
    // The loss of a whole connection is reported once, and not by each listener.
    seal(
        signal.isHardError() || signal.isInitiatedByApplication()
            ? new Ending.Planned()
            : new Ending.Broken(String.valueOf(link.failure(signal).getMessage())));
  }

  /** The first reason stands. */
  void seal(Ending reason) {
    if (ending.compareAndSet(null, reason)) {
      around.changed().run();
    }
  }

  /** Null while it takes deliveries. */
  @Nullable Ending ending() {
    return link.isOpen() ? ending.get() : new Ending.Planned();
  }

  Acks acks() {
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

package io.amqprelay.gateways.host;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.server.ServerException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Consumes the queues of one gateway's kept subscribers. Each has a channel and a prefetch of its
 * own, so one that is silent holds up no other.
 */
final class Courier implements AutoCloseable {
  private static final int PREFETCH = 16;

  private final String gateway;
  private final Bus bus;
  private final Attempts attempts;
  private final Line line;
  private final Runnable wake;
  private final ErrorState unsettled;
  private volatile boolean closed;

  /** By token, and owned by the line's thread. It outlasts a connection, to know what has ended. */
  private final Map<String, Consuming> consumers = new HashMap<>();

  private final Rebinding<String> rebinding = new Rebinding<>();

  Courier(String gateway, Bus bus, Attempts attempts) {
    this.gateway = gateway;
    this.bus = bus;
    this.attempts = attempts;
    String purpose = "gateway " + gateway + " deliveries";
    unsettled = new ErrorState(purpose);
    line = new Line(bus.broker(), purpose);
    wake = line::wake;
    bus.roster().watch(wake);
    line.start(
        () -> !consumers.isEmpty() || !bus.roster().of(gateway).isEmpty(),
        link ->
            () -> {
              match(link);
              rebind(link);
            });
  }

  private void match(AmqpConnection link) {
    for (Consuming consuming : List.copyOf(consumers.values())) {
      String token = consuming.subscriber.token();
      if (bus.roster().hasEnded(token)) {
        link.close(consuming.channel);
        // This relay may have declared it again before it heard of the end.
        Queues.delete(link, token);
        consumers.remove(token);
      }
    }
    List<Subscriber> unserved =
        bus.roster().of(gateway).stream().filter(subscriber -> !isServed(subscriber)).toList();
    if (!unserved.isEmpty()) {
      Queues.declareWaiting(link);
    }
    for (Subscriber subscriber : unserved) {
      try {
        consume(link, subscriber);
        unsettled.clear();
      } catch (ServerException e) {
        link.checkOpen();
        unsettled.report(e);
      }
    }
  }

  private void rebind(AmqpConnection link) {
    for (String token : rebinding.due(consumers.keySet())) {
      Consuming consuming = consumers.get(token);
      if (consuming != null && !consuming.broken) {
        try {
          Queues.declare(link, bus.exchange(), consuming.subscriber);
        } catch (ServerException e) {
          // The next match tries it again, and reports the cause.
          consuming.broken = true;
        }
      }
    }
  }

  private boolean isServed(Subscriber subscriber) {
    Consuming consuming = consumers.get(subscriber.token());
    return consuming != null
        && consuming.channel.isOpen()
        && !(consuming.broken && consuming.again.passed());
  }

  private void consume(AmqpConnection link, Subscriber subscriber) {
    Consuming old = consumers.get(subscriber.token());
    if (old != null) {
      link.close(old.channel);
    }
    Consuming consuming = new Consuming(subscriber, link.channel());
    consumers.put(subscriber.token(), consuming);
    try {
      Queues.declare(link, bus.exchange(), subscriber);
      link.call(
          consuming.channel,
          channel -> {
            channel.basicQos(PREFETCH);
            return channel.basicConsume(
                Queues.of(subscriber.token()),
                false,
                (tag, taken) ->
                    consuming.take(taken.getEnvelope(), taken.getProperties(), taken.getBody()),
                cancelled -> consuming.broken = true);
          });
    } catch (ServerException e) {
      consuming.broken = true;
      throw e;
    }
  }

  private final class Consuming {
    final Subscriber subscriber;
    final Channel channel;

    /** Keeps a fault that recurs at once from making a busy loop. */
    final Deadline again = Deadline.in(Duration.ofSeconds(2));

    /** The channel is to be closed, which gives back what it holds, and opened anew. */
    volatile boolean broken;

    Consuming(Subscriber subscriber, Channel channel) {
      this.subscriber = subscriber;
      this.channel = channel;
    }

    void take(Envelope envelope, BasicProperties properties, byte[] body) {
      if (closed) {
        return;
      }
      try {
        Subscriber latest = bus.roster().latest(subscriber);
        Parcel parcel = latest == null ? null : Parcel.of(latest, envelope, properties, body);
        if (parcel == null) {
          settled(envelope, null);
        } else {
          var unused = attempts.make(parcel).whenComplete((done, e) -> settled(envelope, e));
        }
      } catch (RuntimeException e) {
        settled(envelope, e);
      }
    }

    private void settled(Envelope envelope, @Nullable Throwable failure) {
      if (failure != null && closed) {
        return;
      } else if (failure != null) {
        broken = true;
        unsettled.report(Patience.reason(failure));
        return;
      }
      try {
        channel.basicAck(envelope.getDeliveryTag(), false);
      } catch (IOException | ShutdownSignalException givenBack) {
        broken = true;
      }
    }
  }

  @Nullable String trouble() {
    String cause = line.trouble();
    return cause == null ? unsettled.cause() : cause;
  }

  @Override
  public void close() {
    closed = true;
    bus.roster().unwatch(wake);
    line.close();
  }
}

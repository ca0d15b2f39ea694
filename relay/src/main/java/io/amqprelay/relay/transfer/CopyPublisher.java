package io.amqprelay.relay.transfer;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import io.amqprelay.message.document.RestoredMessage;
import io.amqprelay.message.json.Digest;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.transfer.RepublishTarget.Place;
import io.amqprelay.relay.transfer.RepublishTarget.Routing;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Publishes copies in order on one channel, and tells a {@link ConfirmWindow} of the answers. For
 * one thread.
 *
 * <p>The default exchange reaches a queue only under the queue's name. So that a copy keeps its
 * routing key, each queue gets a fanout exchange of its own until this is closed.
 */
final class CopyPublisher implements AutoCloseable {
  private static final int UNCONFIRMED = 1_000;

  private final AmqpConnection connection;
  private final ConfirmWindow window;
  private final String run;
  private final Channel channel;
  private final Map<Place, String> exchanges = new HashMap<>();

  /** Read by the connection's thread too. */
  private final Map<String, Place> ownExchanges = new ConcurrentHashMap<>();

  CopyPublisher(AmqpConnection connection, ConfirmWindow window, String run) {
    this.connection = connection;
    this.window = window;
    this.run = run;
    channel = connection.channel();
    channel.addReturnListener(this::returned);
    channel.addConfirmListener(
        (tag, multiple) -> window.answered(tag, multiple, true),
        (tag, multiple) -> window.answered(tag, multiple, false));
    channel.addShutdownListener(reason -> window.closed(connection.failure(reason)));
    connection.call(channel, Channel::confirmSelect);
  }

  private void returned(Return copy) {
    Place place =
        ownExchanges.getOrDefault(copy.getExchange(), new Place(false, copy.getExchange()));
    String reason =
        place.isQueue()
            ? place + " is gone"
            : "no queue is bound to " + place + " for the key " + copy.getRoutingKey();
    Object id = copy.getProperties().getHeaders().get(Republisher.ID_HEADER);
    window.returned(id == null ? null : id.toString(), reason);
  }

  /** Throws unless the place exists. Publishing to a missing exchange would lose the confirms. */
  static void check(AmqpConnection connection, Place place) {
    if (place.isQueue()) {
      connection.call(it -> it.queueDeclarePassive(place.name()));
    } else if (!place.name().isEmpty()) {
      connection.call(it -> it.exchangeDeclarePassive(place.name()));
    }
  }

  /** Waits while too many are unconfirmed, and throws once one has failed. */
  void publish(Cursor position, Routing routing, RestoredMessage copy) {
    String exchange = exchanges.computeIfAbsent(routing.place(), this::open);
    awaitAtMost(UNCONFIRMED - 1);
    throwFailure();
    window.published(channel.getNextPublishSeqNo(), position);
    connection.call(
        channel,
        it -> {
          it.basicPublish(exchange, routing.routingKey(), true, copy.properties(), copy.body());
          return it;
        });
  }

  private String open(Place place) {
    check(connection, place);
    if (!place.isQueue()) {
      return place.name();
    }
    String exchange = "amqp-relay.republish." + new Digest().add(run).add(place.name()).hex(8);
    connection.call(it -> it.exchangeDeclare(exchange, "fanout", true, true, null));
    ownExchanges.put(exchange, place);
    connection.call(it -> it.queueBind(place.name(), exchange, ""));
    return exchange;
  }

  private void awaitAtMost(int unconfirmed) {
    connection.call(
        channel,
        it -> {
          window.awaitAtMost(unconfirmed);
          return it;
        });
  }

  private void throwFailure() {
    ServerException failure = window.failure();
    if (failure != null) {
      throw new ServerException(String.valueOf(failure.getMessage()), failure);
    }
  }

  /** Waits for every answer, and throws unless a queue has each copy. */
  @Override
  public void close() {
    awaitAtMost(0);
    try {
      if (window.publishedAfterPosition() > 0) {
        throwFailure();
      }
    } finally {
      if (connection.isOpen()) {
        ownExchanges.keySet().forEach(name -> connection.call(it -> it.exchangeDelete(name)));
      }
    }
  }
}

package io.amqprelay.relay.replay;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.document.ReplayHeaders;
import io.amqprelay.message.failure.Origin;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.NackException;
import io.amqprelay.relay.replay.RepublishTarget.Place;
import io.amqprelay.store.Cursor;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Publishes copies in order, and tells a {@link ConfirmWindow} of the answers. For one thread.
 *
 * <p>The default exchange reaches a queue only under the queue's name. So that a copy keeps its
 * routing key, each queue gets a fanout exchange of its own until this is closed.
 */
final class CopyPublisher implements AutoCloseable {
  private static final int UNCONFIRMED = 1_000;

  private final AmqpConnection connection;
  private final ConfirmWindow window;
  private final String run;
  private final boolean onePlace;
  private final Channel channel;
  private final AcceptedCopies accepted = new AcceptedCopies();
  private final Set<Place> opened = new HashSet<>();

  /** Read by the connection's thread too. */
  private final Map<String, Place> ownExchanges = new ConcurrentHashMap<>();

  private @Nullable Channel forOneCopy;
  private volatile @Nullable Return returnedAlone;

  /** With {@code onePlace}, all copies go to one place, so its refusal of one ends the run. */
  CopyPublisher(AmqpConnection connection, ConfirmWindow window, String run, boolean onePlace) {
    this.onePlace = onePlace;
    this.connection = connection;
    this.window = window;
    this.run = run;
    channel = connection.channel();
    channel.addReturnListener(
        copy ->
            window.returned(
                Objects.toString(copy.getProperties().getHeaders().get(ReplayHeaders.ID), null),
                whyReturned(copy),
                !ownExchanges.containsKey(copy.getExchange())));
    channel.addConfirmListener(
        (tag, multiple) -> window.answered(tag, multiple, true),
        (tag, multiple) -> window.answered(tag, multiple, false));
    channel.addShutdownListener(reason -> window.closed(connection.failure(reason)));
    connection.call(channel, Channel::confirmSelect);
  }

  private String whyReturned(Return copy) {
    Place place =
        ownExchanges.getOrDefault(copy.getExchange(), new Place(false, copy.getExchange()));
    return place.isQueue()
        ? place + " is gone"
        : "no queue is bound to " + place + " for the key " + copy.getRoutingKey();
  }

  /** The exchange that a run publishes to, to reach a place. */
  static String exchangeFor(Place place, String run) {
    return place.isQueue() ? Origin.exchangeOfCopies(run, place.name()) : place.name();
  }

  /**
   * Waits while too many are unconfirmed, and throws once one has failed for a reason that is not
   * its own.
   *
   * @param copy for a place that exists
   */
  void publish(MessageCopy copy) {
    String exchange = exchangeFor(copy.place(), run);
    if (copy.place().isQueue() && opened.add(copy.place())) {
      connection.call(it -> it.exchangeDeclare(exchange, "fanout", true, true, null));
      ownExchanges.put(exchange, copy.place());
      connection.call(it -> it.queueBind(copy.place().name(), exchange, ""));
    }
    JsonNode properties = copy.given();
    boolean alone = !accepted.cover(exchange, properties, copy.body());
    awaitAtMost(alone ? 0 : UNCONFIRMED - 1);
    throwFailure();
    ConfirmWindow.Copy sent = new ConfirmWindow.Copy(Cursor.of(copy.stored()), copy.exact());
    AmqpConnection.Call<Channel> send =
        it -> {
          it.basicPublish(exchange, copy.routingKey(), true, copy.properties(), copy.body());
          return it;
        };
    if (alone) {
      window.settle(
          sent, publishAlone(sent, send, () -> accepted.add(exchange, properties, copy.body())));
    } else {
      window.published(channel.getNextPublishSeqNo(), sent);
      connection.call(channel, send);
    }
  }

  /** Returns why no queue has the copy, if the reason is its own; null if one has. */
  private @Nullable String publishAlone(
      ConfirmWindow.Copy copy, AmqpConnection.Call<Channel> send, Runnable onAccepted) {
    if (forOneCopy == null || !forOneCopy.isOpen()) {
      forOneCopy = connection.channel();
      forOneCopy.addReturnListener(returned -> returnedAlone = returned);
      connection.call(forOneCopy, Channel::confirmSelect);
    }
    returnedAlone = null;
    String failure;
    try {
      boolean confirmed =
          connection.call(
              forOneCopy, it -> send.on(it).waitForConfirms(ConfirmWindow.SILENCE.toMillis()));
      Return returned = returnedAlone;
      onAccepted.run();
      if (confirmed && (returned == null || !ownExchanges.containsKey(returned.getExchange()))) {
        return returned == null ? null : whyReturned(returned);
      }
      failure = returned == null ? new NackException().getMessage() : whyReturned(returned);
    } catch (BrokerException e) {
      if (e.code() == AMQP.PRECONDITION_FAILED || (e.code() == AMQP.ACCESS_REFUSED && !onePlace)) {
        return e.getMessage();
      }
      // The copy may have arrived, so it stays in the window as one that is not confirmed.
      window.published(0, copy);
      window.closed(e);
      throw e;
    }
    throw new ServerException("message " + copy.position().id() + ": " + failure);
  }

  /** Waits for every answer, and throws unless each copy is settled. */
  void flush() {
    awaitAtMost(0);
    if (window.publishedAfterPosition() > 0) {
      throwFailure();
    }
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

  /** Flushes, and deletes its exchanges. */
  @Override
  public void close() {
    try {
      flush();
    } finally {
      if (connection.isOpen()) {
        ownExchanges.keySet().forEach(name -> connection.call(it -> it.exchangeDelete(name)));
      }
    }
  }
}

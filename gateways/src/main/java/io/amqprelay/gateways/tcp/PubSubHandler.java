package io.amqprelay.gateways.tcp;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.SharedFrames.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Publish and subscribe for a server's clients. Every message goes through the broker, also between
 * two clients of one server, so all subscribers on all relays see the same thing. Owned by the
 * server's thread, except for {@link #arrived}.
 */
public final class PubSubHandler implements RequestHandler {
  private final TcpServer server;
  private final BuiltInHandle relay;
  private final TopicSubscriptions topics;
  private final FanOutQueue fanOut;
  private final Map<TcpConnection, CompletableFuture<?>> lastPublished = new HashMap<>();

  /** Owned by the gateway's thread. */
  private boolean dropping;

  public PubSubHandler(TcpServer server) {
    this.server = server;
    relay = server.relay;
    topics = new TopicSubscriptions(relay, this::arrived);
    fanOut = new FanOutQueue(server, relay.newAccount(MemoryBudget.LIVE_DELIVERIES));
  }

  @Override
  public void handle(TcpConnection client, Request request) {
    if (request instanceof Request.Publish publish) {
      publish(client, publish.message());
    } else if (request instanceof Request.Subscribe subscribe) {
      subscribe(client, subscribe.topic(), false);
    } else if (request instanceof Request.SubscribeUnquoted subscribe) {
      subscribe(client, subscribe.topic(), true);
    } else if (request instanceof Request.Unsubscribe unsubscribe) {
      client.await(
          ownMessagesDelivered(client), seen -> topics.unsubscribe(client, unsubscribe.topic()));
    } else if (request instanceof Request.Refused refused) {
      client.sendError(refused.cause());
    }
  }

  private void subscribe(TcpConnection client, String topic, boolean unquoted) {
    client.await(
        ownMessagesDelivered(client),
        seen -> client.await(topics.subscribe(client, topic, unquoted)));
  }

  private void publish(TcpConnection client, Message message) {
    var confirmed = relay.publishReceived(message);
    lastPublished.put(client, confirmed.exceptionallyAsync(e -> unpublished(client, e), server));
    client.await(
        relay.room(),
        room -> {
          if (fanOut.isBackedUp()) {
            client.await(fanOut.delivered());
          }
        });
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  private Void unpublished(TcpConnection client, Throwable failure) {
    String cause = "a message was not published: " + GatewayErrors.reason(failure);
    relay.report().count("unpublished", 1);
    server.warn(cause);
    client.sendError(cause);
    server.flush();
    return null;
  }

  /**
   * Waits until the client's own messages are confirmed and those that have arrived are delivered,
   * so that a change of its subscriptions does not overtake them.
   */
  private CompletableFuture<Void> ownMessagesDelivered(TcpConnection client) {
    CompletableFuture<?> last = lastPublished.remove(client);
    return last == null
        ? CompletableFuture.completedFuture(null)
        : last.thenCompose(confirmed -> fanOut.delivered());
  }

  /** Encodes an event once for all its subscribers, on the gateway's thread. */
  private void arrived(Message event) {
    Optional<byte[]> encoded = server.codec.encode(event);
    if (encoded.isEmpty()) {
      relay.report().count("skipped", 1);
      return;
    }
    String topic = event.topic();
    byte[] frame = encoded.get();
    byte[] unquoted = server.codec.encodeUnquoted(event).orElse(null);
    int bytes = frame.length + (unquoted == null ? 0 : unquoted.length);
    if (fanOut.offer(bytes, () -> deliver(topic, frame, unquoted))) {
      dropping = dropping && fanOut.isBackedUp();
      return;
    }
    relay.report().count("dropped", 1);
    if (!dropping) {
      dropping = true;
      server.warn("events arrive faster than it can write them, so its subscribers miss some");
    }
  }

  private int deliver(String topic, byte[] bytes, byte @Nullable [] unquotedBytes) {
    Map<TcpConnection, Boolean> subscribers = topics.subscribers(topic);
    Frame frame = server.frames.share(bytes);
    Frame other = unquotedBytes == null ? frame.hold() : server.frames.share(unquotedBytes);
    subscribers.forEach((client, unquoted) -> client.send(unquoted ? other : frame));
    frame.release();
    other.release();
    relay.report().count("sent", subscribers.size());
    return subscribers.size();
  }

  @Override
  public void disconnected(TcpConnection client) {
    topics.unsubscribeAll(client);
    lastPublished.remove(client);
  }
}

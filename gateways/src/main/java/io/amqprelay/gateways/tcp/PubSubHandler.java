package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.tcp.SharedFrames.Frame;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Publish and subscribe for a server's clients. Every message goes by the broker, also between two
 * clients of one server, so all subscribers on all relays see the same thing. Owned by the server's
 * thread, but for {@link #arrived}.
 */
public final class PubSubHandler implements RequestHandler {
  private final TcpServer server;
  private final Handle relay;
  private final TopicSubscriptions topics;
  private final FanOutQueue arrivals;
  private final Map<TcpConnection, CompletableFuture<?>> lastPublished = new HashMap<>();

  /** Owned by the gateway's thread. */
  private boolean dropping;

  private PubSubHandler(TcpServer server, Handle relay) {
    this.server = server;
    this.relay = relay;
    topics = new TopicSubscriptions(relay, server.limits, this::arrived);
    arrivals = new FanOutQueue(server);
  }

  public static Running start(String name, Address address, Codec codec, Handle relay)
      throws IOException {
    return start(name, address, codec, relay, TcpLimits.STATED);
  }

  static Running start(String name, Address address, Codec codec, Handle relay, TcpLimits limits)
      throws IOException {
    return new TcpServer(
            name, codec, limits, relay.report(), server -> new PubSubHandler(server, relay))
        .listen(address);
  }

  @Override
  public void handle(TcpConnection client, Request request) {
    if (request instanceof Request.Publish publish) {
      publish(client, publish.message());
    } else if (request instanceof Request.Subscribe subscribe) {
      client.await(
          ownMessages(client), seen -> client.await(topics.subscribe(client, subscribe.topic())));
    } else if (request instanceof Request.Unsubscribe unsubscribe) {
      client.await(ownMessages(client), seen -> topics.unsubscribe(client, unsubscribe.topic()));
    } else if (request instanceof Request.Refused refused) {
      client.tell(refused.cause());
    }
  }

  private void publish(TcpConnection client, Message message) {
    lastPublished.put(
        client,
        relay.publish(message).exceptionallyAsync(failure -> lost(client, failure), server));
    client.await(
        relay.room(),
        room -> {
          if (arrivals.isCrowded()) {
            client.await(arrivals.delivered());
          }
        });
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  private Void lost(TcpConnection client, Throwable failure) {
    String cause = "a message was not published: " + TcpConnection.reason(failure);
    relay.report().count("unpublished", 1);
    server.warn(cause);
    client.tell(cause);
    server.flush();
    return null;
  }

  /**
   * Gives what a client has published the time to come back, so that a change of its subscriptions
   * does not overtake it.
   */
  private CompletableFuture<Void> ownMessages(TcpConnection client) {
    CompletableFuture<?> last = lastPublished.remove(client);
    return last == null
        ? CompletableFuture.completedFuture(null)
        : last.thenCompose(confirmed -> arrivals.delivered());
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
    if (arrivals.offer(frame.length, () -> deliver(topic, frame))) {
      dropping = dropping && arrivals.isCrowded();
      return;
    }
    relay.report().count("dropped", 1);
    if (!dropping) {
      dropping = true;
      server.warn("events arrive faster than it can write them, so its subscribers miss some");
    }
  }

  private int deliver(String topic, byte[] bytes) {
    Set<TcpConnection> subscribers = topics.subscribers(topic);
    Frame frame = server.backlog.share(bytes);
    for (TcpConnection client : subscribers) {
      client.send(frame);
    }
    frame.release();
    relay.report().count("sent", subscribers.size());
    return subscribers.size();
  }

  @Override
  public void left(TcpConnection client) {
    topics.unsubscribeAll(client);
    lastPublished.remove(client);
  }
}

package io.amqprelay.gateways.plugin;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A gateway's handle on the relay.
 *
 * <p><b>Threads.</b> Any thread may call any method, and none blocks. Each gateway has one thread
 * of its own, <em>the gateway's thread</em>, on which its receivers are called and its futures are
 * completed. Code that runs there must not block, and so must not wait for one of these futures.
 * {@link Gateway#start} and {@link Running#close} run elsewhere, and may.
 *
 * <p><b>Topics</b> are literal: {@code *} and {@code #} match only themselves. A method that is
 * given what {@link Message#checkTopic} refuses throws {@link IllegalArgumentException}. Every
 * other failure is that of the future, with a one-line message fit to show to a client. Once the
 * gateway is closed, new calls fail.
 *
 * <p><b>Connected subscribers</b>, those of this interface, live in this relay's memory. They get
 * each message at most once, in the broker's order, whichever relay or protocol it entered by, this
 * gateway included. They stay subscribed through a broker outage, and miss what is published
 * elsewhere before this relay has reconnected. A gateway whose thread is too far behind misses
 * messages too, and is reported. For durable subscriptions, see {@link #kept}.
 */
public interface Handle {
  /**
   * Publishes a persistent event. Events go out in the order of the calls, without waiting for each
   * other's confirms.
   *
   * <p>The future completes once the broker has confirmed that a queue holds the event. It fails if
   * it has over {@link Message#DATA_BYTES}, if the broker refuses it, or if the memory for
   * unconfirmed events is used up (see {@link #room}). While the broker is away it waits, without a
   * limit; an event whose confirm was lost with the connection is sent again, and may arrive twice.
   * To stop waiting, cancel this very future or call {@code orTimeout} on it: an event that has not
   * been sent yet is withdrawn.
   */
  CompletableFuture<Void> publish(Message message);

  /**
   * Back pressure: completes when this gateway has less than 4 MiB unconfirmed, and is usually
   * complete already. If it is not after a {@link #publish}, stop reading from that client until it
   * is.
   */
  CompletableFuture<Void> room();

  /**
   * Subscribes, or replaces the receiver of the same topic and id. When the future completes, the
   * subscription is in force: it gets whatever is published afterwards. While the broker is away,
   * the future waits.
   *
   * <p>All receivers of one event are given the same {@link Message} instance, one after another,
   * so its encoding can be shared. A receiver that throws is reported, and stays subscribed.
   *
   * @param id names the subscriber within this gateway, such as a connection's number
   */
  CompletableFuture<Void> subscribe(String topic, String id, Consumer<Message> receiver);

  /** Like {@link #subscribe}, for every topic. It ends with {@link #disconnect}. */
  CompletableFuture<Void> subscribeToAll(String id, Consumer<Message> receiver);

  /** Ends a subscription, if there is one. A call to its receiver may still be under way. */
  void unsubscribe(String topic, String id);

  /** Ends the subscriptions of all this gateway's connected subscribers to a topic. */
  void unsubscribeAll(String topic);

  /** Ends all subscriptions of one connected subscriber. */
  void disconnect(String id);

  /**
   * Whether a client's API key is one of {@code RELAY_API_KEYS} and has a right: {@code read},
   * {@code publish}, {@code subscribe} or {@code admin}. A gateway whose protocol carries a key
   * checks it here. {@link Message} has no place for one, so it is never stored or forwarded.
   */
  boolean allows(@Nullable String key, String right);

  KeptSubscribers kept();

  Settings settings();

  Report report();
}

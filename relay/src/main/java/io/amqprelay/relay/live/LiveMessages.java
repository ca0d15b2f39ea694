package io.amqprelay.relay.live;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.store.MessageStore;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A relay's subscriptions to new messages. It asks CouchDB nothing while there are none. No method
 * blocks. Thread-safe.
 */
public final class LiveMessages {
  /** The most readers of old messages at once, beside each database's reader of new ones. */
  static final int CATCH_UP_READERS = 2;

  private final Map<String, DatabaseSubscribers> databases = new ConcurrentHashMap<>();
  private final Executor catchUpReaders = DaemonThreads.pool("live catch-up", CATCH_UP_READERS);
  private final Duration heartbeat;

  /** Each subscriber is given its position once every {@code heartbeat}. */
  public LiveMessages(Duration heartbeat) {
    this.heartbeat = heartbeat;
  }

  /** Starts after a position that any relay gave, or from now for null. */
  public void subscribe(
      MessageStore store, MessageSubscriber subscriber, @Nullable String position) {
    of(store).add(subscriber, position);
  }

  /** Also for a subscriber that has failed. A delivery that is under way may still arrive. */
  public void unsubscribe(MessageStore store, MessageSubscriber subscriber) {
    of(store).remove(subscriber);
  }

  private DatabaseSubscribers of(MessageStore store) {
    return databases.computeIfAbsent(
        store.name(), unused -> new DatabaseSubscribers(store, catchUpReaders, heartbeat));
  }
}

package io.amqprelay.gateways.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.gateways.plugin.Handle;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;

/**
 * The two connections to Redis, one for each direction. They are disposable: when either fails,
 * both are dropped. The bridge's thread owns it, except for {@link #publish}.
 */
final class RedisConnections implements AutoCloseable {
  private static final int PING_SECONDS = 2;

  private final List<StatefulRedisConnection<byte[], byte[]>> connections = new ArrayList<>();
  private final BlockingQueue<String> firstFailure = new ArrayBlockingQueue<>(1);
  private final RedisReadLimiter readLimiter;
  private final StatefulRedisConnection<byte[], byte[]> publisher;
  private final StatefulRedisPubSubConnection<byte[], byte[]> subscriber;

  /** Connects and subscribes, or throws. The receiver gets each message's channel and data. */
  RedisConnections(
      RedisConnector connector,
      ChannelPatterns patterns,
      Handle relay,
      BiConsumer<byte[], byte[]> receiver) {
    readLimiter = new RedisReadLimiter(relay, firstFailure::offer);
    try {
      publisher = watched(connector.forPublishing());
      subscriber = watched(connector.forSubscribing(readLimiter));
      subscriber.addListener(
          new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] pattern, byte[] channel, byte[] data) {
              readLimiter.finished();
              if (!patterns.isRepeat(pattern, channel)) {
                receiver.accept(channel, data);
              }
            }
          });
      publisher.sync().ping();
      if (!patterns.in().isEmpty()) {
        subscriber
            .sync()
            .psubscribe(patterns.in().stream().map(Glob::bytes).toArray(byte[][]::new));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private <C extends StatefulRedisConnection<byte[], byte[]>> C watched(C connection) {
    connections.add(connection);
    connection.addListener(
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> unused) {
            firstFailure.offer("the connection was closed");
          }
        });
    return connection;
  }

  CompletionStage<?> publish(byte[] channel, byte[] data) {
    return publisher.async().publish(channel, data);
  }

  /**
   * Waits for as long as both connections work, and throws {@link RedisException} with the cause.
   */
  void awaitFailure() throws InterruptedException {
    CompletableFuture<?> pong = CompletableFuture.completedFuture(null);
    String failure;
    while ((failure = firstFailure.poll(PING_SECONDS, SECONDS)) == null) {
      publisher.sync().ping();
      // This answer queues behind the messages, so any byte counts as a sign of life.
      if (pong.isDone()) {
        pong = subscriber.async().ping().toCompletableFuture().thenRun(readLimiter::finished);
      } else if (readLimiter.isSilent()) {
        firstFailure.offer("it has been silent for " + RedisEndpoint.TIMEOUT.toSeconds() + " s");
      }
    }
    throw new RedisException(failure);
  }

  @Override
  public void close() {
    connections.forEach(StatefulRedisConnection::close);
  }
}

package io.amqprelay.gateways.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.DecodeBufferPolicies;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lettuce, set up to make connections that do not reconnect by themselves. One thread uses it. */
final class RedisConnector implements AutoCloseable {
  private final ClientResources resources;
  private final RedisClient client;
  private volatile @Nullable Channel newestChannel;

  RedisConnector(RedisEndpoint endpoint) {
    resources =
        ClientResources.builder()
            .ioThreadPoolSize(2)
            .computationThreadPoolSize(2)
            .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
            .nettyCustomizer(
                new NettyCustomizer() {
                  @Override
                  public void afterChannelInitialized(Channel channel) {
                    newestChannel = channel;
                  }
                })
            .build();
    client = RedisClient.create(resources, endpoint.uri());
    client.setOptions(
        ClientOptions.builder()
            // Its own reconnecting covers neither the first connection nor a silent one.
            .autoReconnect(false)
            .maintNotificationsConfig(MaintNotificationsConfig.disabled())
            .timeoutOptions(TimeoutOptions.create())
            .socketOptions(SocketOptions.builder().connectTimeout(RedisEndpoint.TIMEOUT).build())
            .decodeBufferPolicy(DecodeBufferPolicies.alwaysSome())
            .build());
  }

  StatefulRedisConnection<byte[], byte[]> forPublishing() {
    return client.connect(ByteArrayCodec.INSTANCE);
  }

  /** A connection whose bytes pass through the limiter before Lettuce sees them. */
  StatefulRedisPubSubConnection<byte[], byte[]> forSubscribing(RedisReadLimiter readLimiter) {
    var connection = client.connectPubSub(ByteArrayCodec.INSTANCE);
    Objects.requireNonNull(newestChannel).pipeline().addFirst(readLimiter);
    return connection;
  }

  /** Closes its connections too, even on a thread that is interrupted. */
  @Override
  public void close() {
    client.shutdownAsync(0, 2, SECONDS).completeOnTimeout(null, 2, SECONDS).join();
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly(2, SECONDS);
  }
}

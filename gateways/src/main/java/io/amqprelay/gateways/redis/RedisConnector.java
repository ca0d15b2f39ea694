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

/** Lettuce, set up to make connections that do not mend themselves. One thread uses it. */
final class RedisConnector implements AutoCloseable {
  private final ClientResources resources;
  private final RedisClient client;
  private volatile @Nullable Channel newest;

  RedisConnector(RedisEndpoint target) {
    resources =
        ClientResources.builder()
            .ioThreadPoolSize(2)
            .computationThreadPoolSize(2)
            .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
            .nettyCustomizer(
                new NettyCustomizer() {
                  @Override
                  public void afterChannelInitialized(Channel channel) {
                    newest = channel;
                  }
                })
            .build();
    client = RedisClient.create(resources, target.uri());
    client.setOptions(
        ClientOptions.builder()
            // Its own reconnecting covers neither the first connection nor a silent one.
            .autoReconnect(false)
            .maintNotificationsConfig(MaintNotificationsConfig.disabled())
            .timeoutOptions(TimeoutOptions.create())
            .socketOptions(SocketOptions.builder().connectTimeout(RedisEndpoint.PATIENCE).build())
            .decodeBufferPolicy(DecodeBufferPolicies.alwaysSome())
            .build());
  }

  StatefulRedisConnection<byte[], byte[]> forPublishing() {
    return client.connect(ByteArrayCodec.INSTANCE);
  }

  /** A connection whose bytes pass through the intake before Lettuce sees them. */
  StatefulRedisPubSubConnection<byte[], byte[]> forSubscribing(RedisReadLimiter intake) {
    var connection = client.connectPubSub(ByteArrayCodec.INSTANCE);
    Objects.requireNonNull(newest).pipeline().addFirst(intake);
    return connection;
  }

  /** Closes its connections too. */
  @Override
  public void close() {
    client.shutdown(0, 2, SECONDS);
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly(2, SECONDS);
  }
}

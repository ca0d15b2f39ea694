package io.amqprelay.gateways.redis;

import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Bounds what Redis can make the relay hold, which Lettuce does not: it reads as fast as Redis
 * writes, and messages of up to 512 MB. Owned by the connection's thread, except for {@link
 * #isSilent}.
 */
final class RedisReadLimiter extends ChannelInboundHandlerAdapter {
  private static final int ENVELOPE_BYTES = 128 << 10;

  private final Handle relay;
  private final Consumer<String> onFailure;
  private long unfinished;
  private volatile long lastReadNanos = System.nanoTime();
  private volatile boolean paused;

  RedisReadLimiter(Handle relay, Consumer<String> onFailure) {
    this.relay = relay;
    this.onFailure = onFailure;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    lastReadNanos = System.nanoTime();
    unfinished += ((ByteBuf) bytes).readableBytes();
    if (unfinished > Message.DATA_BYTES + ENVELOPE_BYTES) {
      ((ByteBuf) bytes).release();
      relay.report().count("skipped", 1);
      onFailure.accept("it sent a message of over " + (Message.DATA_BYTES >> 20) + " MiB");
      var unused = context.close();
      return;
    }
    context.fireChannelRead(bytes);
    // Reading is turned off after Lettuce has run, since it turns it on with each decoded answer.
    CompletableFuture<Void> room = relay.room();
    if (!room.isDone()) {
      read(context, false);
      var unused = room.thenRunAsync(() -> read(context, true), context.executor());
    }
  }

  private void read(ChannelHandlerContext context, boolean on) {
    lastReadNanos = System.nanoTime();
    paused = !on;
    context.channel().config().setAutoRead(on);
  }

  /** Lettuce has decoded a message or an answer. */
  void finished() {
    unfinished = 0;
  }

  boolean isSilent() {
    return !paused && System.nanoTime() - lastReadNanos > RedisEndpoint.TIMEOUT.toNanos();
  }
}

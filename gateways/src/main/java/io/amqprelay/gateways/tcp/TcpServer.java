package io.amqprelay.gateways.tcp;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening socket and its clients. One thread, <em>the server's thread</em>, owns all of their
 * state, and is this executor.
 */
public final class TcpServer implements Running, Executor {
  private static final Logger log = LoggerFactory.getLogger(TcpServer.class);
  private static final int READ_BYTES = 8 << 10;

  final BuiltInHandle relay;
  final Codec codec;

  final LargeFrameLimiter largeFrames;
  final RequestHandler handler;
  final SharedFrames frames;

  private final String name;

  private final EventLoopGroup thread;
  private final Map<Channel, TcpConnection> clients = new HashMap<>();
  private final Queue<TcpConnection> unflushed = new ArrayDeque<>();

  private TcpServer(
      String name, Codec codec, BuiltInHandle relay, Function<TcpServer, RequestHandler> handler) {
    this.name = name;
    this.codec = codec;
    this.relay = relay;
    frames = new SharedFrames(relay.newAccount(MemoryBudget.TCP_OUTPUT));
    largeFrames = new LargeFrameLimiter(relay.newAccount(MemoryBudget.TCP_INPUT), codec.largest());
    thread =
        new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory(name, true), NioIoHandler.newFactory());
    this.handler = handler.apply(this);
  }

  public static Running start(
      String name,
      Address address,
      Codec codec,
      Handle relay,
      Function<TcpServer, RequestHandler> handler)
      throws IOException {
    return new TcpServer(name, codec, (BuiltInHandle) relay, handler).listen(address);
  }

  private TcpServer listen(Address address) throws IOException {
    InetSocketAddress resolved = address.resolve();
    ChannelFuture bound =
        new ServerBootstrap()
            .group(thread)
            .channel(NioServerSocketChannel.class)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childOption(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(READ_BYTES))
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    channel.pipeline().addLast(new ChannelEvents());
                  }
                })
            .bind(resolved)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      close();
      String cause = resolved.isUnresolved() ? "unknown host" : bound.cause().getMessage();
      throw new IOException("cannot listen on " + address + ": " + cause, bound.cause());
    }
    var unused = thread.scheduleWithFixedDelay(this::endStalled, 500, 500, MILLISECONDS);
    log.info("gateway {} listens on {}", name, address);
    relay.report().address(address.toString());
    return this;
  }

  /** Runs a task after pending socket I/O. A closed server drops it. */
  @Override
  public void execute(Runnable task) {
    try {
      // Netty would run a chain of plain tasks for a second before it looked at a socket.
      var unused = thread.schedule(() -> guarded(task), 0, SECONDS);
    } catch (RejectedExecutionException closed) {
      log.debug("gateway {} is closed", name, closed);
    }
  }

  private void guarded(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      log.debug("gateway {} failed", name, e);
      relay.report().failed(e.toString());
    }
  }

  void flushLater(TcpConnection client) {
    unflushed.add(client);
  }

  /**
   * Writes what was sent since the last flush, then disconnects the slowest clients while too much
   * is unwritten.
   */
  void flush() {
    for (TcpConnection client; (client = unflushed.poll()) != null; ) {
      client.flush();
    }
    while (frames.isOverLimit() && !clients.isEmpty()) {
      TcpConnection last =
          Collections.max(clients.values(), comparingLong(TcpConnection::unwrittenBytes));
      if (last.unwrittenBytes() == 0) {
        return;
      }
      last.end(
          DisconnectReason.CUT_OFF,
          "it is the furthest behind, and too much waits for slow clients");
    }
  }

  private void endStalled() {
    long now = System.nanoTime();
    List.copyOf(clients.values()).forEach(client -> client.endIfStalled(now));
    // An idle server too must return the memory of frames that were written since.
    flush();
  }

  void recordDisconnect(DisconnectReason reason, SocketAddress client, String cause) {
    relay.report().count(reason.counter(), 1);
    log.warn("gateway {} disconnects {}: {}", name, client, cause);
  }

  void warn(String problem) {
    log.warn("gateway {}: {}", name, problem);
  }

  boolean isOpen() {
    return !thread.isShuttingDown();
  }

  @Override
  public void close() {
    thread.shutdownGracefully(0, 5, SECONDS).awaitUninterruptibly(5, SECONDS);
  }

  /** Passes one channel's events to its client. */
  private final class ChannelEvents extends SimpleChannelInboundHandler<ByteBuf> {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      var client = new TcpConnection(TcpServer.this, context);
      if (clients.size() >= TcpLimits.CONNECTIONS) {
        client.end(
            DisconnectReason.REFUSED,
            "there are " + TcpLimits.CONNECTIONS + " connections already");
        flush();
        return;
      }
      // A closed channel knows the address only if it was asked before.
      var unused = context.channel().remoteAddress();
      clients.put(context.channel(), client);
      relay.report().clients(1);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      TcpConnection client = clients.get(context.channel());
      if (client != null) {
        client.received(bytes);
        flush();
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
      TcpConnection client = clients.get(context.channel());
      if (client != null) {
        client.failed(failure);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      TcpConnection client = clients.remove(context.channel());
      if (client != null) {
        client.closed();
        handler.disconnected(client);
        relay.report().clients(-1);
      }
    }
  }
}

package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.tcp.SharedFrames.Frame;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection. Its frames are handled one at a time, and while one of them waits for something
 * the socket is not read. Owned by the server's thread.
 */
public final class TcpConnection {
  /** How much of a frame a connection may hold without a {@linkplain LargeFrameLimiter permit}. */
  private static final int SMALL_FRAME = 4 << 10;

  private final TcpServer server;
  private final ChannelHandlerContext context;
  private final Codec.Framing framing;
  private final WriteQueue writeQueue;
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private long frameBegan;
  private boolean waiting;
  private boolean ended;
  private boolean unflushed;

  TcpConnection(TcpServer server, ChannelHandlerContext context) {
    this.server = server;
    this.context = context;
    framing = server.codec.newFraming();
    writeQueue = new WriteQueue(context.channel());
  }

  void received(ByteBuf bytes) {
    if (ended) {
      return;
    }
    if (input.maxCapacity() == 0) {
      input = context.alloc().buffer(bytes.readableBytes());
      frameBegan = System.nanoTime();
    }
    input.writeBytes(bytes);
    handleFrames();
  }

  private void handleFrames() {
    try {
      for (byte[] payload; !waiting && !ended && (payload = nextPayload()) != null; ) {
        server.handler.handle(this, server.codec.decode(payload));
      }
    } catch (Exception e) {
      failed(e);
    }
    if (waiting || ended) {
      return;
    }
    if (input.readerIndex() > 0) {
      compactInput();
    }
    boolean mayRead = input.readableBytes() <= SMALL_FRAME || server.largeFrames.tryAcquire(this);
    if (mayRead != context.channel().config().isAutoRead()) {
      read(mayRead);
    }
  }

  private byte @Nullable [] nextPayload() throws Exception {
    ByteBuf payload = input.isReadable() ? framing.next(context, input) : null;
    if (payload == null) {
      return null;
    }
    try {
      return ByteBufUtil.getBytes(payload);
    } finally {
      payload.release();
    }
  }

  /** Frees a buffer that grew for a large frame, and only then gives up the permit for it. */
  private void compactInput() {
    ByteBuf rest = input.isReadable() ? input.copy() : Unpooled.EMPTY_BUFFER;
    input.release();
    input = rest;
    frameBegan = System.nanoTime();
    server.largeFrames.release(this);
  }

  /** Time in which the socket is not read does not count against an unfinished frame. */
  void read(boolean on) {
    frameBegan = System.nanoTime();
    context.channel().config().setAutoRead(on);
  }

  /**
   * Handles no further frame until the future is complete and {@code then} has run, on the server's
   * thread. If the future fails, the connection ends.
   */
  public <T> void await(CompletableFuture<T> future, Consumer<T> then) {
    if (future.isDone() && !future.isCompletedExceptionally()) {
      then.accept(future.join());
      return;
    }
    waiting = true;
    read(false);
    var unused =
        future.whenCompleteAsync(
            (result, failure) -> {
              waiting = false;
              if (failure != null) {
                end(DisconnectReason.REFUSED, GatewayErrors.reason(failure));
              } else if (!ended) {
                resume(() -> then.accept(result));
              }
            },
            server);
  }

  public void await(CompletableFuture<?> future) {
    await(future, result -> {});
  }

  private void resume(Runnable first) {
    try {
      first.run();
    } catch (RuntimeException e) {
      failed(e);
    }
    handleFrames();
    server.flush();
  }

  /** Queues a whole frame for this client alone. */
  public void send(byte[] bytes) {
    Frame frame = server.frames.share(bytes);
    send(frame);
    frame.release();
  }

  /** Queues a frame, which the server's next flush writes. */
  void send(Frame frame) {
    if (ended) {
      return;
    }
    if (writeQueue.unwrittenBytes() >= TcpLimits.UNWRITTEN_BYTES_PER_CONNECTION) {
      end(
          DisconnectReason.CUT_OFF,
          "it is " + TcpLimits.UNWRITTEN_BYTES_PER_CONNECTION / TcpLimits.MIB + " MiB behind");
      return;
    }
    writeQueue.add(frame);
    if (!unflushed) {
      unflushed = true;
      server.flushLater(this);
    }
  }

  /** Tells the client of an error, if its protocol can. */
  void sendError(String cause) {
    server.codec.error(cause).ifPresent(this::send);
  }

  void flush() {
    unflushed = false;
    writeQueue.flush();
  }

  long unwrittenBytes() {
    return ended ? 0 : writeQueue.unwrittenBytes();
  }

  void endIfStalled(long now) {
    Duration limit =
        server.largeFrames.isContended(this)
            ? TcpLimits.CONTENDED_FRAME_TIMEOUT
            : TcpLimits.FRAME_TIMEOUT;
    if (isInFrame() && now - frameBegan > limit.toNanos()) {
      end(DisconnectReason.MALFORMED, "a message is unfinished after " + limit.toSeconds() + " s");
    }
  }

  private boolean isInFrame() {
    return input.isReadable() && context.channel().config().isAutoRead();
  }

  void failed(Throwable failure) {
    if (failure instanceof BadInputException) {
      end(DisconnectReason.MALFORMED, GatewayErrors.reason(failure));
    } else if (failure instanceof IOException) {
      var unused = context.close();
    } else {
      end(DisconnectReason.REFUSED, "the relay failed: " + failure);
    }
  }

  /** Closes the connection, and says why in the log and, if its protocol can, to the client. */
  public void end(DisconnectReason reason, String cause) {
    if (ended) {
      return;
    }
    server.recordDisconnect(reason, context.channel().remoteAddress(), cause);
    if (reason != DisconnectReason.CUT_OFF
        && writeQueue.unwrittenBytes() < TcpLimits.UNWRITTEN_BYTES_PER_CONNECTION) {
      sendError(cause);
      writeQueue.flush();
    }
    ended = true;
    writeQueue.clear();
    var unused = context.close();
  }

  /** The connection is gone, whichever side closed it. */
  void closed() {
    if (isInFrame() && server.isOpen()) {
      end(DisconnectReason.MALFORMED, "it closed with a message unfinished");
    }
    ended = true;
    writeQueue.clear();
    input.release();
    input = Unpooled.EMPTY_BUFFER;
    server.largeFrames.release(this);
  }
}

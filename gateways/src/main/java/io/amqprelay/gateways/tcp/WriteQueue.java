package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.tcp.SharedFrames.Frame;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.util.ArrayDeque;

/**
 * What waits to be written to one connection. Netty is given one buffer of whole frames at a time:
 * its own queue costs more for each frame than most frames are long. Owned by the server's thread.
 */
final class WriteQueue {
  private static final int BATCH_BYTES = 16 << 10;
  private static final int SHORT_QUEUE = 256;

  private final Channel channel;
  private ArrayDeque<Frame> queue = new ArrayDeque<>();
  private boolean grown;
  private boolean writing;
  private long unwrittenBytes;

  WriteQueue(Channel channel) {
    this.channel = channel;
  }

  long unwrittenBytes() {
    return unwrittenBytes;
  }

  void add(Frame frame) {
    queue.add(frame.hold());
    unwrittenBytes += frame.size;
    grown |= queue.size() > SHORT_QUEUE;
  }

  /** Writes until the socket is full, and goes on by itself when it has room again. */
  void flush() {
    while (!writing && !queue.isEmpty() && channel.isActive()) {
      if (queue.element().size > BATCH_BYTES) {
        Frame large = queue.remove();
        write(large.content.retainedDuplicate(), () -> release(large));
      } else {
        write(batch(), () -> {});
      }
    }
    if (grown && queue.isEmpty()) {
      // An ArrayDeque never shrinks.
      queue = new ArrayDeque<>();
      grown = false;
    }
  }

  private ByteBuf batch() {
    ByteBuf batch = channel.alloc().ioBuffer((int) Math.min(unwrittenBytes, BATCH_BYTES));
    while (!queue.isEmpty() && queue.element().size <= batch.writableBytes()) {
      Frame frame = queue.remove();
      batch.writeBytes(frame.content, 0, frame.size);
      release(frame);
    }
    return batch;
  }

  private void write(ByteBuf bytes, Runnable done) {
    ChannelFuture written = channel.writeAndFlush(bytes);
    if (written.isDone()) {
      done.run();
      return;
    }
    writing = true;
    var unused =
        written.addListener(
            ended -> {
              done.run();
              writing = false;
              flush();
            });
  }

  void clear() {
    queue.forEach(this::release);
    queue.clear();
  }

  private void release(Frame frame) {
    unwrittenBytes -= frame.size;
    frame.release();
  }
}

package io.amqprelay.gateways.tcp;

import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

/**
 * The frames that wait in a server's write queues. Each is held once, off the heap, however many
 * connections wait for it. Owned by the server's thread.
 */
final class SharedFrames {
  private static final int FRAME_OVERHEAD = 128;
  private static final int REFERENCE = 8;

  private final Account memory;

  /** Not yet in the account, whose lock is too costly to take for each reference. */
  private long uncounted;

  SharedFrames(Account memory) {
    this.memory = memory;
  }

  /** Brings the account up to date, and says whether the frames take more than it allows. */
  boolean isOverLimit() {
    memory.add(uncounted);
    uncounted = 0;
    return !memory.hasRoom();
  }

  /** A frame that the caller holds, and must release. */
  Frame share(byte[] content) {
    uncounted += content.length + FRAME_OVERHEAD;
    return new Frame(ByteBufAllocator.DEFAULT.ioBuffer(content.length).writeBytes(content)).hold();
  }

  final class Frame {
    final ByteBuf content;
    final int size;
    private int holders;

    private Frame(ByteBuf content) {
      this.content = content;
      size = content.readableBytes();
    }

    Frame hold() {
      holders++;
      uncounted += REFERENCE;
      return this;
    }

    void release() {
      uncounted -= REFERENCE;
      if (--holders == 0) {
        uncounted -= size + FRAME_OVERHEAD;
        content.release();
      }
    }
  }
}

package io.amqprelay.gateways.tcp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

/**
 * The frames that wait in a server's outboxes. Each is held once, off the heap, however many
 * connections wait for it. Owned by the server's thread.
 */
final class SharedFrames {
  private static final int FRAME_OVERHEAD = 128;
  private static final int REFERENCE = 8;

  private long bytes;

  /** The memory that they take, with the references to them. */
  long bytes() {
    return bytes;
  }

  /** A frame that the caller holds, and must release. */
  Frame share(byte[] content) {
    bytes += content.length + FRAME_OVERHEAD;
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
      bytes += REFERENCE;
      return this;
    }

    void release() {
      bytes -= REFERENCE;
      if (--holders == 0) {
        bytes -= size + FRAME_OVERHEAD;
        content.release();
      }
    }
  }
}

package io.amqprelay.gateways.simplepubsub;

import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.LineBasedFrameDecoder;
import org.jspecify.annotations.Nullable;

/** Lines that end in CRLF or LF. */
final class LineFraming extends LineBasedFrameDecoder implements Codec.Framing {
  /** Without the line's ending. */
  static final int MOST_BYTES = 1 << 20;

  /** Netty's own limit would refuse the longest line when a read ends between its CR and LF. */
  LineFraming() {
    super(Integer.MAX_VALUE);
  }

  @Override
  public @Nullable ByteBuf next(ChannelHandlerContext context, ByteBuf input) throws Exception {
    var line = (ByteBuf) decode(context, input);
    if (line == null
        ? input.readableBytes() <= MOST_BYTES + 1
        : line.readableBytes() <= MOST_BYTES) {
      return line;
    }
    if (line != null) {
      line.release();
    }
    throw new BadInputException("a line is longer than 1 MiB");
  }
}

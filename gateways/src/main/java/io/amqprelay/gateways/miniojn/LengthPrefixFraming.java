package io.amqprelay.gateways.miniojn;

import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** Payloads that follow their {@link LengthPrefix}. */
final class LengthPrefixFraming extends LengthFieldBasedFrameDecoder implements Codec.Framing {
  private final LengthPrefix length;

  LengthPrefixFraming(LengthPrefix length) {
    super(Integer.MAX_VALUE, 0, length.digits(), 0, length.digits());
    this.length = length;
  }

  @Override
  public @Nullable ByteBuf next(ChannelHandlerContext context, ByteBuf input) throws Exception {
    return (ByteBuf) decode(context, input);
  }

  @Override
  protected long getUnadjustedFrameLength(ByteBuf input, int offset, int digits, ByteOrder order) {
    byte[] field = new byte[digits];
    input.getBytes(offset, field);
    long size = length.read("a frame", field);
    if (size > length.largest()) {
      throw new BadInputException(
          "a frame of " + size + " bytes is longer than " + length.largest());
    }
    return size;
  }
}

package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.plugin.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One protocol's wire format. It has no state, so any thread may use it. */
public interface Codec {
  /**
   * Finds the frames in one connection's bytes. It is asked for one at a time, and does not sit in
   * the pipeline, so that a connection can stop between two frames that arrived together.
   */
  interface Framing {
    /**
     * Takes the next frame's payload out of the input, or returns null if it is not whole yet.
     *
     * @throws BadInputException as soon as the input cannot become a frame within the limit
     */
    @Nullable ByteBuf next(ChannelHandlerContext context, ByteBuf input) throws Exception;
  }

  Framing newFraming();

  /** The most bytes that a payload may have. */
  int largest();

  /** Reads a payload, or throws {@link BadInputException}. */
  Request decode(byte[] payload);

  /** The whole frame for an event, or nothing if the protocol cannot carry it. */
  Optional<byte[]> encode(Message event);

  /** The same for those who sent {@link Request.SubscribeUnquoted}, if the topic can have any. */
  default Optional<byte[]> encodeUnquoted(Message event) {
    return Optional.empty();
  }

  /** The whole frame that tells a client of an error, if the protocol has one. */
  default Optional<byte[]> error(String cause) {
    return Optional.empty();
  }
}

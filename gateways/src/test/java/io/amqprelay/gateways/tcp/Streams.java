package io.amqprelay.gateways.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.gateways.plugin.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** Feeds a connection's bytes to a codec. */
public final class Streams {
  private Streams() {}

  /** Each request as text, and last the cause if the input is bad. It is split at these offsets. */
  public static List<String> read(Codec codec, byte[] input, int... splits) {
    var requests = new ArrayList<Request>();
    String refusal = feed(codec, input, splits, requests);
    var lines = new ArrayList<>(requests.stream().map(Streams::describe).toList());
    if (refusal != null) {
      lines.add("bad: " + refusal);
    }
    return lines;
  }

  public static List<String> read(Codec codec, String input) {
    return read(codec, input.getBytes(UTF_8));
  }

  /** What holds for any bytes: splitting changes nothing, and what is published comes back. */
  public static void check(Codec codec, byte[] input) {
    int[] everywhere = new int[input.length];
    Arrays.setAll(everywhere, offset -> offset);
    List<String> whole = read(codec, input);
    assertThat(read(codec, input, everywhere)).isEqualTo(whole);
    assertThat(whole)
        .filteredOn(line -> line.startsWith("bad: "))
        .allMatch(line -> line.matches("[ -~]+"));

    var requests = new ArrayList<Request>();
    feed(codec, input, new int[0], requests);
    for (Request request : requests) {
      if (request instanceof Request.Publish publish && input.length < codec.largest() / 8) {
        var again = new ArrayList<Request>();
        assertThat(feed(codec, codec.encode(publish.message()).orElseThrow(), new int[0], again))
            .isNull();
        assertThat(again).hasSize(1);
        Message echo = ((Request.Publish) again.get(0)).message();
        assertThat(echo.topic()).isEqualTo(publish.message().topic());
        assertThat(JsonData.of(echo)).isEqualTo(JsonData.of(publish.message()));
      }
    }
  }

  private static String feed(Codec codec, byte[] input, int[] splits, List<Request> requests) {
    Codec.Framing framing = codec.newFraming();
    ByteBuf buffer = Unpooled.buffer();
    try {
      for (int piece = 0; piece <= splits.length; piece++) {
        int end = piece < splits.length ? splits[piece] : input.length;
        buffer.writeBytes(input, buffer.writerIndex(), end - buffer.writerIndex());
        for (ByteBuf payload; (payload = framing.next(null, buffer)) != null; payload.release()) {
          requests.add(codec.decode(ByteBufUtil.getBytes(payload)));
        }
      }
      return null;
    } catch (BadInputException e) {
      return e.getMessage();
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private static String describe(Request request) {
    if (request instanceof Request.Publish publish) {
      Message message = publish.message();
      return message.topic()
          + message
              .contentType()
              .map(
                  type ->
                      (type.contains("json") ? " json " : " text ")
                          + new String(message.data(), UTF_8))
              .orElse(" bytes " + HexFormat.of().formatHex(message.data()));
    }
    return request.toString();
  }
}

package io.amqprelay.gateways.simplepubsub;

import static com.fasterxml.jackson.core.JsonToken.FIELD_NAME;
import static com.fasterxml.jackson.core.JsonToken.VALUE_NULL;
import static com.fasterxml.jackson.core.JsonToken.VALUE_STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.JsonData;
import io.amqprelay.gateways.tcp.JsonText;
import io.amqprelay.gateways.tcp.Request;
import io.amqprelay.message.json.StrictText;
import java.io.IOException;
import java.util.Optional;

/** The lines {@code sub}, {@code unsub} and {@code pub}. Other keys beside them are ignored. */
final class LineCodec implements Codec {
  /** Every client receives this channel, and only the server publishes to it. */
  private static final String SERVER_CHANNEL = "simplepubsub";

  private static final String CRLF = "\r\n";

  @Override
  public Framing newFraming() {
    return new LineFraming();
  }

  @Override
  public int largest() {
    return LineFraming.MOST_BYTES;
  }

  @Override
  public Request decode(byte[] payload) {
    String line = StrictText.withoutByteOrderMark(JsonText.utf8("a line", payload));
    return line.isBlank()
        ? new Request.Nothing()
        : JsonText.read("a line", line, parser -> request(parser, line));
  }

  private static Request request(JsonParser parser, String line) throws IOException {
    Request request = null;
    boolean isObject = parser.isExpectedStartObjectToken();
    while (isObject && parser.nextToken() == FIELD_NAME) {
      String key = parser.currentName();
      parser.nextToken();
      Request found =
          switch (key) {
            case "sub" -> subscription(channel(parser, key), parser.hasToken(VALUE_STRING));
            case "unsub" -> new Request.Unsubscribe(channel(parser, key));
            case "pub" -> publication(parser, line);
            default -> null;
          };
      if (found == null) {
        parser.skipChildren();
      } else if (request == null) {
        request = found;
      } else {
        throw new BadInputException("a line has more than one of sub, unsub and pub");
      }
    }
    if (request == null) {
      throw new BadInputException("a line must be an object with sub, unsub or pub");
    }
    return request;
  }

  private static Request subscription(String channel, boolean quoted) {
    if (channel.equals(SERVER_CHANNEL)) {
      return new Request.Nothing();
    }
    return quoted ? new Request.Subscribe(channel) : new Request.SubscribeUnquoted(channel);
  }

  private static Request publication(JsonParser parser, String line) throws IOException {
    String channel = null;
    // JavaScript leaves out a msg that is undefined.
    String data = "null";
    boolean isObject = parser.isExpectedStartObjectToken();
    while (isObject && parser.nextToken() == FIELD_NAME) {
      String key = parser.currentName();
      parser.nextToken();
      switch (key) {
        case "chan" -> channel = parser.hasToken(VALUE_NULL) ? null : channel(parser, key);
        case "msg" -> data = JsonText.value(parser, line);
        default -> parser.skipChildren();
      }
    }
    if (channel == null) {
      parser.skipChildren();
      return new Request.Refused("pub must be an object with chan");
    }
    return channel.equals(SERVER_CHANNEL)
        ? new Request.Refused("only the server publishes to " + SERVER_CHANNEL)
        : new Request.Publish(JsonData.toEvent(channel, data));
  }

  private static String channel(JsonParser parser, String key) throws IOException {
    if (!parser.currentToken().isScalarValue() || parser.hasToken(VALUE_NULL)) {
      throw new BadInputException(key + " must be a string or a number");
    }
    return Request.topic(parser.getText());
  }

  @Override
  public Optional<byte[]> encode(Message event) {
    return encode(JsonText.quote(event.topic()), event);
  }

  @Override
  public Optional<byte[]> encodeUnquoted(Message event) {
    return JsonText.isLiteral(event.topic()) ? encode(event.topic(), event) : Optional.empty();
  }

  private Optional<byte[]> encode(String channelAsJson, Message event) {
    return Optional.of(event)
        .filter(small -> event.data().length <= largest())
        .map(small -> line(channelAsJson, JsonData.of(event)))
        .filter(line -> line.length <= largest() + CRLF.length());
  }

  @Override
  public Optional<byte[]> error(String cause) {
    return Optional.of(line(JsonText.quote(SERVER_CHANNEL), JsonText.quote(cause)));
  }

  private static byte[] line(String channelAsJson, String json) {
    return ("{\"pub\":{\"msg\":" + json + ",\"chan\":" + channelAsJson + "}}" + CRLF)
        .getBytes(UTF_8);
  }
}

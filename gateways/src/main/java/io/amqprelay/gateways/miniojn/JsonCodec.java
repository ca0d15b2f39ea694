package io.amqprelay.gateways.miniojn;

import static com.fasterxml.jackson.core.JsonToken.END_ARRAY;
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

/**
 * The encoding {@code JSON}: an array of the topic, and of a string that holds the data as JSON.
 */
record JsonCodec(LengthPrefix length) implements Codec {
  static final String SUBSCRIBE = "SUBSCRIBE";

  @Override
  public Framing newFraming() {
    return new LengthPrefixFraming(length);
  }

  @Override
  public int largest() {
    return length.largest();
  }

  @Override
  public Request decode(byte[] payload) {
    String text = StrictText.withoutByteOrderMark(JsonText.utf8("a frame", payload));
    return JsonText.read("a frame", text, JsonCodec::request);
  }

  private static Request request(JsonParser parser) throws IOException {
    boolean hasTopic = parser.isExpectedStartArrayToken() && parser.nextToken().isScalarValue();
    String topic = hasTopic ? parser.getText() : null;
    boolean quoted = parser.hasToken(VALUE_STRING);
    String data = topic == null ? null : parser.nextTextValue();
    if (topic == null || data == null || parser.nextToken() != END_ARRAY) {
      throw new BadInputException(
          "a frame must be an array of two strings, the topic and the data");
    }
    // Half of a surrogate pair can be published only while it is escaped.
    if (!UTF_8.newEncoder().canEncode(data)) {
      throw new BadInputException("a frame's data holds half of a surrogate pair");
    }
    String json = JsonText.pythonValue("a frame's data", data);
    String name = Request.topic(topic);
    if (!subscribes(json)) {
      return new Request.Publish(JsonData.toEvent(name, json));
    }
    return quoted ? new Request.Subscribe(name) : new Request.SubscribeUnquoted(name);
  }

  private static boolean subscribes(String json) {
    return JsonData.string(json).filter(SUBSCRIBE::equals).isPresent();
  }

  @Override
  public Optional<byte[]> encode(Message event) {
    return frame(JsonText.quote(event.topic()), event);
  }

  @Override
  public Optional<byte[]> encodeUnquoted(Message event) {
    return JsonText.isLiteral(event.topic()) ? frame(event.topic(), event) : Optional.empty();
  }

  private Optional<byte[]> frame(String topicAsJson, Message event) {
    return Optional.of(event)
        .filter(small -> event.data().length <= largest())
        .map(JsonData::forPython)
        .filter(json -> json.length() <= largest() && !subscribes(json))
        .map(json -> "[" + topicAsJson + ", " + JsonText.quote(json) + "]")
        .flatMap(payload -> length.before(payload.getBytes(UTF_8)));
  }
}

package io.amqprelay.gateways.miniojn;

import static com.fasterxml.jackson.core.JsonToken.END_ARRAY;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.JsonData;
import io.amqprelay.gateways.tcp.JsonText;
import io.amqprelay.gateways.tcp.Request;
import io.amqprelay.relay.document.BodyText;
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
    String text = BodyText.withoutByteOrderMark(JsonText.utf8("a frame", payload));
    return JsonText.read("a frame", text, JsonCodec::request);
  }

  private static Request request(JsonParser parser) throws IOException {
    String topic = parser.isExpectedStartArrayToken() ? parser.nextTextValue() : null;
    String data = topic == null ? null : parser.nextTextValue();
    if (topic == null || data == null || parser.nextToken() != END_ARRAY) {
      throw new BadInputException(
          "a frame must be an array of two strings, the topic and the data");
    }
    // Half of a surrogate pair can be published only while it is escaped.
    if (!UTF_8.newEncoder().canEncode(data)) {
      throw new BadInputException("a frame's data holds half of a surrogate pair");
    }
    String json = JsonText.read("a frame's data", data, inner -> JsonText.value(inner, data));
    return subscribes(json)
        ? new Request.Subscribe(Request.topic(topic))
        : new Request.Publish(JsonData.toEvent(Request.topic(topic), json));
  }

  private static boolean subscribes(String json) {
    return JsonData.string(json).filter(SUBSCRIBE::equals).isPresent();
  }

  @Override
  public Optional<byte[]> encode(Message event) {
    return Optional.of(event)
        .filter(small -> event.data().length <= largest())
        .map(JsonData::of)
        .filter(json -> json.length() <= largest() && !subscribes(json))
        .map(json -> "[" + JsonText.quote(event.topic()) + ", " + JsonText.quote(json) + "]")
        .flatMap(payload -> length.before(payload.getBytes(UTF_8)));
  }
}

package io.amqprelay.gateways.miniojn;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.JsonText;
import io.amqprelay.gateways.tcp.Request;
import java.util.Arrays;
import java.util.Optional;

/** The encoding {@code bytes}: the topic behind its length, and then the data as it is. */
record BytesCodec(LengthPrefix length) implements Codec {
  private static final LengthPrefix TOPIC = new LengthPrefix(3);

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
    int end = TOPIC.digits() + (int) TOPIC.read("a frame's topic", payload);
    if (end > payload.length) {
      throw new BadInputException("a frame's topic is longer than the frame");
    }
    byte[] name = Arrays.copyOfRange(payload, TOPIC.digits(), end);
    String topic = Request.topic(JsonText.utf8("a frame's topic", name));
    byte[] data = Arrays.copyOfRange(payload, end, payload.length);
    return subscribes(data)
        ? new Request.Subscribe(topic)
        : new Request.Publish(Message.of(topic, data));
  }

  private static boolean subscribes(byte[] data) {
    return Arrays.equals(data, JsonCodec.SUBSCRIBE.getBytes(UTF_8));
  }

  @Override
  public Optional<byte[]> encode(Message event) {
    if (event.data().length > largest() || subscribes(event.data())) {
      return Optional.empty();
    }
    return TOPIC
        .before(event.topic().getBytes(UTF_8))
        .flatMap(topic -> length.before(LengthPrefix.join(topic, event.data())));
  }
}

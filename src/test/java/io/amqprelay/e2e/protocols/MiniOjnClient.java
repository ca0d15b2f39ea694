package io.amqprelay.e2e.protocols;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.SocketClient;
import java.util.Arrays;
import java.util.UUID;

/** A miniOJN client, in either encoding. */
final class MiniOjnClient extends SocketClient {
  private final int digits;
  private final boolean raw;

  private MiniOjnClient(int port, int digits, boolean raw) {
    super(port);
    this.digits = digits;
    this.raw = raw;
  }

  static MiniOjnClient json(int port) {
    return new MiniOjnClient(port, 4, false);
  }

  static MiniOjnClient bytes(int port, int digits) {
    return new MiniOjnClient(port, digits, true);
  }

  /** A frame in the encoding JSON. */
  byte[] frame(String topic, JsonNode data) {
    String payload = "[" + new TextNode(topic) + ", " + new TextNode(data.toString()) + "]";
    return sized(digits, payload.getBytes(UTF_8));
  }

  /** A frame in the encoding bytes. */
  byte[] frame(String topic, byte[] data) {
    return sized(digits, join(sized(3, topic.getBytes(UTF_8)), data));
  }

  /** A frame of text, in this client's encoding. */
  byte[] frame(String topic, String text) {
    return raw ? frame(topic, text.getBytes(UTF_8)) : frame(topic, new TextNode(text));
  }

  private static byte[] sized(int digits, byte[] content) {
    String size = String.valueOf(content.length);
    return join(("0".repeat(digits - size.length()) + size).getBytes(UTF_8), content);
  }

  /** Returns once it is in force. */
  MiniOjnClient subscribe(String topic) {
    write(frame(topic, "SUBSCRIBE"));
    assertNothingMore();
    return this;
  }

  /** The data of the next frame in the encoding JSON, which must have this topic. */
  JsonNode value(String topic) {
    JsonNode payload = JsonNodes.parse(new String(payload(), UTF_8));
    assertThat(payload.get(0).textValue()).isEqualTo(topic);
    return JsonNodes.parse(payload.get(1).textValue());
  }

  /** The data of the next frame in the encoding bytes, which must have this topic. */
  byte[] data(String topic) {
    byte[] payload = payload();
    byte[] head = sized(3, topic.getBytes(UTF_8));
    assertThat(Arrays.copyOf(payload, head.length)).isEqualTo(head);
    return Arrays.copyOfRange(payload, head.length, payload.length);
  }

  private byte[] payload() {
    return read(Integer.parseInt(new String(read(digits), UTF_8)));
  }

  /** Proves that it is connected, and was sent nothing else of what has been published so far. */
  void assertNothingMore() {
    String topic = UUID.randomUUID().toString();
    byte[] probe = frame(topic, "probe");
    write(join(frame(topic, "SUBSCRIBE"), probe));
    assertThat(read(probe.length)).asString(UTF_8).isEqualTo(new String(probe, UTF_8));
  }
}

package io.amqprelay.e2e.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.SocketClient;
import java.util.UUID;

/** A simple_pubsub client. */
final class SimplePubsubClient extends SocketClient {
  SimplePubsubClient(int port) {
    super(port);
  }

  static String sub(String channel) {
    return "{\"sub\": " + new TextNode(channel) + "}\r\n";
  }

  static String pub(String channel, Object json) {
    return "{\"pub\":{\"msg\":" + json + ",\"chan\":" + new TextNode(channel) + "}}\r\n";
  }

  /** Returns once it is in force: there is no reply, but the error that follows it is one. */
  SimplePubsubClient subscribe(String channel) {
    write(sub(channel) + pub("simplepubsub", 0));
    assertThat(readLine()).contains("only the server publishes");
    return this;
  }

  /** The {@code msg} of the next line. */
  JsonNode message() {
    return JsonNodes.parse(readLine()).get("pub").get("msg");
  }

  /** Proves that it is connected, and was sent nothing else of what has been published so far. */
  void assertNothingMore() {
    String channel = UUID.randomUUID().toString();
    write(sub(channel) + pub(channel, 0));
    assertThat(readLine()).isEqualTo(pub(channel, 0));
  }
}

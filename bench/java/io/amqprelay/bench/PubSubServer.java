package io.amqprelay.bench;

import static io.amqprelay.harness.RedisClient.command;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Redis;
import io.amqprelay.harness.SocketClient;

/** A publish and subscribe server for {@link FanOut}, and its bytes for the channel {@code all}. */
interface PubSubServer {
  /** Starts it the first time, and returns its port. */
  int open(BenchRelay relay);

  default byte[] login() {
    return new byte[0];
  }

  byte[] subscription();

  /** What comes back once the subscription is in force. */
  byte[] subscribed();

  byte[] publication(String json);

  byte[] delivery(String json);

  /** Waits for whatever else it does with this many further messages. */
  default void settle(BenchRelay relay, int count) {}

  default void close() {}

  /** The relay's gateway. Each message also goes through RabbitMQ and is stored. */
  final class SimplePubsub implements PubSubServer {
    private int port;
    private long published;

    @Override
    public int open(BenchRelay relay) {
      if (port == 0) {
        port = Ports.free();
        relay
            .site()
            .editConfig(config -> config.withObject("/gateways/simple-pubsub").put("listen", port));
        await().until(() -> relay.site().logs().contains("listens on 127.0.0.1:" + port));
      }
      return port;
    }

    /** A subscription has no reply, but the refusal behind it has. */
    @Override
    public byte[] subscription() {
      return SocketClient.join("{\"sub\":\"all\"}\r\n".getBytes(UTF_8), line("simplepubsub", "0"));
    }

    @Override
    public byte[] subscribed() {
      return line("simplepubsub", "\"only the server publishes to simplepubsub\"");
    }

    @Override
    public byte[] publication(String json) {
      return line("all", json);
    }

    @Override
    public byte[] delivery(String json) {
      return line("all", json);
    }

    @Override
    public void settle(BenchRelay relay, int count) {
      published += count;
      relay.site().awaitStored(published);
    }

    private static byte[] line(String channel, String json) {
      return ("{\"pub\":{\"msg\":" + json + ",\"chan\":\"" + channel + "\"}}\r\n").getBytes(UTF_8);
    }
  }

  /** Redis as it comes, with no relay. */
  final class RedisAlone implements PubSubServer {
    private Redis redis;

    @Override
    public int open(BenchRelay relay) {
      if (redis == null) {
        redis = Redis.start();
      }
      return redis.port();
    }

    @Override
    public byte[] login() {
      return command("AUTH", Redis.PASSWORD);
    }

    @Override
    public byte[] subscription() {
      return SocketClient.join(login(), command("SUBSCRIBE", "all"));
    }

    @Override
    public byte[] subscribed() {
      return "+OK\r\n*3\r\n$9\r\nsubscribe\r\n$3\r\nall\r\n:1\r\n".getBytes(UTF_8);
    }

    @Override
    public byte[] publication(String json) {
      return command("PUBLISH", "all", json);
    }

    @Override
    public byte[] delivery(String json) {
      return command("message", "all", json);
    }

    @Override
    public void close() {
      if (redis != null) {
        redis.close();
      }
    }
  }
}

package io.amqprelay.harness;

import java.util.List;
import java.util.Map;
import org.testcontainers.DockerClientFactory;

/**
 * A real Redis of one's own on loopback, with a password: a container where a Docker engine runs,
 * else a process of {@code bin/servers}. It keeps no data, so starting again is starting anew.
 */
public final class Redis implements AutoCloseable {
  public static final String PASSWORD = "secret";

  private final int port = Ports.free();
  private Runnable kill = () -> {};

  private Redis() {}

  public static Redis start() {
    var redis = new Redis();
    AtExit.close(redis);
    redis.startAgain();
    return redis;
  }

  public int port() {
    return port;
  }

  public String url() {
    return "redis://127.0.0.1:" + port;
  }

  public RedisClient connect() {
    var client = new RedisClient(port);
    client.call("AUTH", PASSWORD);
    return client;
  }

  /** Starts it on the same port, and waits until it answers. */
  public void startAgain() {
    if (DockerClientFactory.instance().isDockerAvailable()) {
      var container = ContainerServers.container("redis:8.8.0", port, 6379);
      container.setCommand("redis-server", "--requirepass", PASSWORD);
      kill = container::stop;
      container.start();
    } else {
      TempFolder state = TempFolder.create();
      kill =
          () -> {
            script("kill", state);
            state.close();
          };
      script("up", state);
    }
  }

  private void script(String command, TempFolder state) {
    Program.run(
            List.of(Checkout.root().resolve("bin/servers").toString(), command, "redis"),
            Map.of(
                "SERVERS_BY", "native",
                "SERVERS_DIR", state.path().toString(),
                "REDIS_PORT", String.valueOf(port)))
        .ok();
  }

  public void kill() {
    kill.run();
    kill = () -> {};
  }

  @Override
  public void close() {
    kill();
    AtExit.forget(this);
  }
}

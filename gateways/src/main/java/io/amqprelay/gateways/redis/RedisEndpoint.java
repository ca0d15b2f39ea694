package io.amqprelay.gateways.redis;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.message.json.Fields;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Redis server and the login for it. {@code toString} gives only the host and port. */
record RedisEndpoint(RedisURI uri) {
  static final String PASSWORD_VARIABLE = "REDIS_PASSWORD";

  /** How long Redis may take to accept a connection or to answer. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final Logger log = LoggerFactory.getLogger(RedisEndpoint.class);

  static RedisEndpoint read(Fields options, @Nullable String password) {
    Endpoint server = server(options);
    server.ignored(Set.of()).ifPresent(warning -> log.warn("gateway redis: {}", warning));
    Endpoint.Node node = server.nodes().get(0);
    RedisURI.Builder uri =
        RedisURI.Builder.redis(node.host().replaceAll("[\\[\\]]", ""), node.port())
            .withSsl(server.tls())
            .withTimeout(TIMEOUT);
    String user = options.text("user");
    if (password != null && !password.isEmpty()) {
      uri =
          user == null
              ? uri.withPassword(password.toCharArray())
              : uri.withAuthentication(user, password);
    } else if (user != null) {
      throw options.error("user", "needs a password; set the variable " + PASSWORD_VARIABLE);
    }
    return new RedisEndpoint(uri.build());
  }

  private static Endpoint server(Fields options) {
    String url =
        Objects.requireNonNullElse(options.text("url"), "redis://localhost")
            .replaceFirst("(?i)^\\s*valkey(?=s?://)", "redis");
    int port = RedisURI.DEFAULT_REDIS_PORT;
    Endpoint server = Endpoint.parse(url, options.path("url"), "redis", port, port);
    if (server.login() != null || server.parameters().containsKey("password")) {
      throw options.error(
          "url", "must hold no login; use the option user and the variable " + PASSWORD_VARIABLE);
    }
    // A database number is allowed and means nothing: channels belong to the whole server.
    if (server.nodes().size() > 1 || !server.path().matches("(/\\d+)?")) {
      throw options.error("url", "must be redis://HOST:PORT, or rediss://HOST:PORT for TLS");
    }
    return server;
  }

  @Override
  public String toString() {
    return uri.getHost() + ":" + uri.getPort();
  }
}

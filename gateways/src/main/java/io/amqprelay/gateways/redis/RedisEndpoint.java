package io.amqprelay.gateways.redis;

import io.amqprelay.config.json.Fields;
import io.lettuce.core.RedisURI;
import java.net.URL;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Redis server and the login for it. {@code toString} gives only the host and port. */
record RedisEndpoint(RedisURI uri) {
  static final String PASSWORD_VARIABLE = "REDIS_PASSWORD";

  /** How long Redis may take to accept a connection or to answer. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** A database number is allowed and means nothing: channels belong to the whole server. */
  private static final Pattern URL =
      Pattern.compile("(?i)redis(s)?://(?:\\[([\\w:.]+)]|([\\w.-]+))(?::(\\d{1,5}))?(?:/\\d*)?");

  static RedisEndpoint read(Fields options, @Nullable String password) {
    String url = Objects.requireNonNullElse(options.text("url"), "redis://localhost").strip();
    if (url.contains("@")) {
      throw options.error(
          "url", "must hold no login; use the option user and the variable " + PASSWORD_VARIABLE);
    }
    Matcher parts = URL.matcher(url);
    int port = parts.matches() ? port(parts.group(4)) : 0;
    if (port < 1 || port > 65_535) {
      throw options.error("url", "must be redis://HOST:PORT, or rediss://HOST:PORT for TLS");
    }
    RedisURI.Builder uri =
        RedisURI.Builder.redis(parts.group(2) != null ? parts.group(2) : parts.group(3), port)
            .withSsl(parts.group(1) != null)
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

  private static int port(@Nullable String digits) {
    return digits == null ? RedisURI.DEFAULT_REDIS_PORT : Integer.parseInt(digits);
  }

  @Override
  public String toString() {
    return uri.getHost() + ":" + uri.getPort();
  }
}

package io.amqprelay.http.server;

import io.amqprelay.config.Config;
import org.jspecify.annotations.Nullable;

/** Ends a call with this status, and the message as the answer's {@code error}. */
public final class HttpError extends RuntimeException {
  private final int status;

  public HttpError(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  /** The relay's config, or a 503 while it has none. */
  public static Config requireConfig(@Nullable Config config) {
    if (config == null) {
      throw new HttpError(503, "the config document has not been read yet; /readyz has the cause");
    }
    return config;
  }

  public int status() {
    return status;
  }
}

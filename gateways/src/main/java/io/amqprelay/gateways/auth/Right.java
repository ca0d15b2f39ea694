package io.amqprelay.gateways.auth;

import java.util.Locale;

/** What an API key may be allowed to do. None implies another. */
public enum Right {
  READ,
  PUBLISH,
  SUBSCRIBE,
  RETRY,
  ADMIN;

  /** As users write it. */
  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}

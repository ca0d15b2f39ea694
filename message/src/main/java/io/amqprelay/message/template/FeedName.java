package io.amqprelay.message.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.ConfigException;

/**
 * The one limit on a feed's name. A name must fit a URL twice, percent-encoded, for CouchDB's view.
 */
public final class FeedName {
  public static final int MAX_BYTES = 1_024;

  private FeedName() {}

  public static boolean fits(String name) {
    return name.length() <= MAX_BYTES / 3 || name.getBytes(UTF_8).length <= MAX_BYTES;
  }

  /** Throws a {@link ConfigException} that starts with {@code key} if the name is too long. */
  public static String check(String name, String key) {
    if (!fits(name)) {
      throw new ConfigException(key, "a feed's name has at most " + MAX_BYTES + " bytes");
    }
    return name;
  }
}

package io.amqprelay.message.json;

/** Something that the user wrote is wrong. The message is one line that says where, and the fix. */
public final class ConfigException extends RuntimeException {
  public ConfigException(String message) {
    super(message);
  }

  public ConfigException(String path, String problem) {
    super(path + ": " + problem);
  }
}

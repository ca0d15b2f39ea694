package io.amqprelay.config.template;

/** The templates would make too much of this message. The message says which limit it passes. */
public final class TooLarge extends RuntimeException {
  TooLarge(String message) {
    super(message);
  }
}

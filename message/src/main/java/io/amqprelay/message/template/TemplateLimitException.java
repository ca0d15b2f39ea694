package io.amqprelay.message.template;

/** The templates would pass a limit for this message. The text says which. */
public final class TemplateLimitException extends RuntimeException {
  TemplateLimitException(String message) {
    super(message);
  }
}

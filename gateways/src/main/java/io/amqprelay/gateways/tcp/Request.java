package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.plugin.Message;

/** What one frame from a client asks for. */
public sealed interface Request {
  record Subscribe(String topic) implements Request {}

  /** To a topic that the client wrote without quotes, such as a number, and expects back so. */
  record SubscribeUnquoted(String topic) implements Request {}

  record Unsubscribe(String topic) implements Request {}

  record Publish(Message message) implements Request {}

  /** Well formed but not allowed: the client is told, and stays connected. */
  record Refused(String cause) implements Request {}

  record Nothing() implements Request {}

  /** Returns the name if it can be a topic, and throws {@link BadInputException} if not. */
  static String topic(String name) {
    try {
      return Message.checkTopic(name);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(String.valueOf(e.getMessage()));
    }
  }
}

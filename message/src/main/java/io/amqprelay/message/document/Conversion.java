package io.amqprelay.message.document;

import io.amqprelay.message.command.ListenCommand;

/**
 * What a listener's command makes of a message. {@code kept} is all of the message that may be
 * written anywhere, under its final id; the caller must use it in place of the message it gave.
 */
public sealed interface Conversion {
  /** To be stored as this document. */
  record Ready(ReceivedMessage kept, NewDocument document) implements Conversion {}

  /** The condition under this key of the command does not want it. */
  record Filtered(String key) implements Conversion {}

  /** To be set aside. */
  record Refused(ReceivedMessage kept, String reason) implements Conversion {}

  static Conversion of(ReceivedMessage received, ListenCommand command) {
    return new MessageConverter(received, command).convert();
  }
}

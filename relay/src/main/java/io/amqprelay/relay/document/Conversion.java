package io.amqprelay.relay.document;

import io.amqprelay.config.ListenCommand;
import io.amqprelay.relay.couch.NewDocument;

/** What a listener's command makes of a message. */
public sealed interface Conversion {
  /** To be stored as this document. */
  record Ready(NewDocument document) implements Conversion {}

  /** The filter does not want it. */
  record Filtered() implements Conversion {}

  /** To be set aside. */
  record Refused(String reason) implements Conversion {}

  static Conversion of(ReceivedMessage received, ListenCommand command) {
    return new DocumentConverter(received, command).convert();
  }
}

package io.amqprelay.relay.listener;

import io.amqprelay.relay.document.Ids;
import io.amqprelay.relay.document.Message;

/** A message in a stream, and a hash by which to know it again. */
record Position(long offset, String fingerprint) {
  static final String OFFSET = "x-stream-offset";

  static Position of(Message message) {
    return new Position(
        message.properties().path("headers").path(OFFSET).asLong(), Ids.fingerprint(message));
  }
}

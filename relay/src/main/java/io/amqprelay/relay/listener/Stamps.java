package io.amqprelay.relay.listener;

import io.amqprelay.config.ListenSpec;
import io.amqprelay.relay.document.Ids;
import io.amqprelay.relay.document.Message;
import io.amqprelay.relay.document.Receipt;
import io.amqprelay.relay.document.Sequence;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Gives each message its {@code seq} and its document's id. Thread-safe. */
final class Stamps {
  private final Sequence sequence = new Sequence(InstantSource.system());
  private final Ids ids = new Ids();

  /** The stream's id for the message is null if it comes from an ordinary queue. */
  Receipt receipt(ListenSpec listener, Message message, @Nullable String idInStream) {
    long seq = sequence.next();
    String id = listener.command().dedupe() ? Ids.ofIdentified(listener.id(), message) : null;
    if (id == null) {
      id = idInStream != null ? idInStream : ids.ofTime(seq);
    }
    return new Receipt(id, seq, listener.id(), message);
  }
}

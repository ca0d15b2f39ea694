package io.amqprelay.message.document;

import io.amqprelay.message.command.ListenCommand;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Gives each message its {@code seq} and its document's id. Under a {@code drop} or a {@code
 * dedupe} template, the conversion may replace the id. Thread-safe.
 */
public final class IdAssigner {
  private final SeqGenerator sequence = new SeqGenerator(InstantSource.system());
  private final DocumentIds ids = new DocumentIds();

  /** The stream's id for the message is null if it comes from an ordinary queue. */
  public ReceivedMessage assign(
      String listener, ListenCommand command, AmqpMessage message, @Nullable String idInStream) {
    long seq = sequence.next();
    String id = command.dedupesWholeMessage() ? DocumentIds.ofIdentified(listener, message) : null;
    if (id == null) {
      id = idInStream != null ? idInStream : ids.ofTime(seq);
    }
    return new ReceivedMessage(id, seq, listener, message);
  }
}

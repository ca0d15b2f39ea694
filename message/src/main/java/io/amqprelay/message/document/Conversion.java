package io.amqprelay.message.document;

import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.protobuf.DescriptorSet;
import org.jspecify.annotations.Nullable;

/**
 * What a listener's command makes of a message. {@code kept} is all of the message that may be
 * written to CouchDB, under its final id; the caller must use it in place of the message it gave.
 */
public sealed interface Conversion {
  /** To be stored as this document. */
  record Ready(ReceivedMessage kept, NewDocument document) implements Conversion {}

  /** The condition under this key of the command does not want it. */
  record Filtered(String key) implements Conversion {}

  /**
   * To be set aside.
   *
   * @param unredacted the body as it was sent, if {@code drop} could not redact it. It must wait in
   *     the broker, since {@code kept} is without it.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Refused(ReceivedMessage kept, String reason, byte @Nullable [] unredacted)
      implements Conversion {
    public Refused(ReceivedMessage kept, String reason) {
      this(kept, reason, null);
    }
  }

  static Conversion of(
      ReceivedMessage received, ListenCommand command, DescriptorSet.Source descriptors) {
    return new MessageConverter(received, command, descriptors).convert();
  }

  /** For a command that names no Protobuf descriptors. */
  static Conversion of(ReceivedMessage received, ListenCommand command) {
    return of(received, command, DescriptorSet.Source.NONE);
  }
}

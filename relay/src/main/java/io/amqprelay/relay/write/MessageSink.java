package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.protobuf.DescriptorSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where listeners put the messages for one database. It converts each, takes memory for it, and
 * hands it to that database's writer or to the rejected database's. Thread-safe.
 */
public final class MessageSink {
  /** What a message takes beside its own bytes: its ids, its ack handle and its pending write. */
  private static final int OVERHEAD_BYTES = 500;

  private final String db;
  private final DatabaseWriter writer;
  private final MemoryAccount memory;
  private final RejectionSink rejections;
  private final BooleanSupplier serverAnswers;
  private final DescriptorSet.Source descriptors;

  MessageSink(
      String db,
      DatabaseWriter writer,
      MemoryAccount memory,
      RejectionSink rejections,
      BooleanSupplier serverAnswers,
      DescriptorSet.Source descriptors) {
    this.descriptors = descriptors;
    this.db = db;
    this.writer = writer;
    this.memory = memory;
    this.rejections = rejections;
    this.serverAnswers = serverAnswers;
  }

  /**
   * Takes a delivery, and ends it now or later. While memory is short it waits, up to a deadline,
   * and then gives the delivery back.
   */
  public void accept(ReceivedMessage received, ListenCommand command, AckHandle handle) {
    Conversion conversion = Conversion.of(received, command, descriptors);
    if (conversion instanceof Conversion.Ready ready) {
      HeldDelivery delivery = memory.hold(handle, heapBytes(ready.kept(), ready.document()));
      if (delivery == null) {
        handle.giveBack();
      } else {
        writer.add(ready.kept(), ready.document(), delivery);
      }
    } else if (conversion instanceof Conversion.Refused refused) {
      Rejection rejection = new Rejection(refused.kept(), db, refused.reason());
      byte[] unredacted = refused.unredacted();
      if (unredacted == null) {
        rejections.accept(rejection, handle);
      } else {
        rejections.accept(rejection, unredacted, handle);
      }
    } else if (conversion instanceof Conversion.Filtered) {
      handle.complete(DeliveryOutcome.FILTERED);
      handle.sendAcks();
    } else {
      throw new IllegalStateException("no rule for " + conversion);
    }
  }

  /** An attachment is the message's own array, and not counted twice, unless it was unpacked. */
  @SuppressWarnings("ReferenceEquality")
  static long heapBytes(ReceivedMessage received, NewDocument document) {
    long bytes = OVERHEAD_BYTES + received.message().weight() + document.json().length;
    for (byte[] attachment : document.attachments().values()) {
      bytes += attachment == received.message().body() ? 0 : attachment.length;
    }
    return bytes;
  }

  /** Whether the database takes writes. */
  public boolean ready() {
    return writer.state() == DatabaseWriter.State.READY
        && serverAnswers.getAsBoolean()
        && !memory.isFull();
  }

  /**
   * Whether a listener may start a consumer. If not, its deliveries would only be given back, which
   * counts against a quorum queue's delivery limit.
   */
  public boolean readyFor(String listener) {
    return ready() && !rejections.isFullFor(listener);
  }

  /** Waits until it is {@link #ready} or the deadline has passed. */
  public boolean awaitReady(Deadline deadline) {
    writer.retryNow();
    return deadline.await(this::ready);
  }

  /** Why the database takes no writes; null if it does. */
  public @Nullable String problem() {
    String problem = writer.problem();
    return problem == null && memory.isFull()
        ? "the memory for messages is used up by writes that CouchDB has not answered"
        : problem;
  }

  /** What keeps a listener's messages from being stored or set aside; null if nothing does. */
  public @Nullable String problemFor(String listener) {
    String problem = problem();
    return problem != null ? problem : rejections.problemFor(listener);
  }
}

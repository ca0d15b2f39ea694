package io.amqprelay.relay.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.json.Json;
import java.util.Map;

/** A delivery that records how it ended. */
final class FakeDelivery implements AckHandle {
  final ReceivedMessage received;
  volatile boolean channelOpen = true;
  volatile boolean givenBack;
  private volatile DeliveryOutcome completed;

  /** Null until an ack was sent for it. */
  volatile DeliveryOutcome acked;

  FakeDelivery(String id) {
    this(id, "listener", "{}".getBytes(UTF_8));
  }

  FakeDelivery(String id, String listener, byte[] body) {
    received = new ReceivedMessage(id, 1, listener, new AmqpMessage("", "k", Json.object(), body));
  }

  NewDocument document() {
    return NewDocument.of(Json.object().put("_id", received.id()), Map.of());
  }

  @Override
  public boolean canBeAcked() {
    return channelOpen;
  }

  @Override
  public void complete(DeliveryOutcome outcome) {
    assertNotEnded();
    completed = outcome;
  }

  @Override
  public void giveBack() {
    assertNotEnded();
    givenBack = true;
  }

  @Override
  public void sendAcks() {
    acked = completed;
  }

  @Override
  public void mayWaitLong() {}

  private void assertNotEnded() {
    assertThat(completed != null || givenBack).as("it ends once").isFalse();
  }
}

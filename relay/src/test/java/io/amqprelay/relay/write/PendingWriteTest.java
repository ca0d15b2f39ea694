package io.amqprelay.relay.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.json.Json;
import org.junit.jupiter.api.Test;

class PendingWriteTest {
  /** A text that looks like the document's own keys, in its feed and in its body. */
  private static final String DATE = "\"seq\":1000,\"received\":\"1970-01-01T00:00:00.001Z\"";

  private static Conversion.Ready receivedAt(long seq) {
    byte[] body = ("{" + DATE + ",\"name\":\"Zoë\"}").getBytes(UTF_8);
    var message = new AmqpMessage("", DATE, Json.object(), body);
    var received = new ReceivedMessage("id", seq, "listener", message);
    return (Conversion.Ready) Conversion.of(received, ListenCommand.NONE);
  }

  /** With its old seq in a new period, no read would return it. */
  @Test
  void aMessageThatIsReceivedAgainHasTheDocumentOfTheLaterTime() {
    var first = receivedAt(1_000);
    var write = new PendingWrite(first.kept(), first.document());

    write.receiveAgain(5_000_000);

    assertThat(write.received.seq()).isEqualTo(5_000_000);
    assertThat(write.document.json()).isEqualTo(receivedAt(5_000_000).document().json());
  }
}

package io.amqprelay.relay.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.relay.read.Cursor;
import io.amqprelay.relay.server.ServerException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConfirmWindowTest {
  private final AtomicInteger taken = new AtomicInteger();
  private final ConfirmWindow window = new ConfirmWindow(taken::incrementAndGet);

  @BeforeEach
  void publishFour() {
    for (int tag = 1; tag <= 4; tag++) {
      window.published(tag, message(tag));
    }
  }

  @Test
  void thePositionPassesOnlyWhatIsConfirmedWithAllBeforeIt() {
    window.answered(2, false, true);
    assertThat(window.position()).isNull();
    window.answered(1, false, true);
    assertThat(window.position()).isEqualTo(message(2));
    window.answered(4, true, true);
    assertThat(window.position()).isEqualTo(message(4));
    assertThat(taken).hasValue(4);
  }

  @Test
  void itNeverPassesAReturnedOrNackedMessage() {
    window.answered(3, false, false);
    window.returned("m2", "unroutable");
    window.answered(4, true, true);

    assertThat(window.position()).isEqualTo(message(1));
    assertThat(window.failure()).hasMessage("message m2: unroutable");
    assertThat(window.publishedAfterPosition()).isEqualTo(3);
  }

  @Test
  void aClosedChannelEndsTheWaitAndConfirmsNothing() throws InterruptedException {
    window.closed(new ServerException("gone"));
    window.awaitAtMost(0);

    assertThat(window.position()).isNull();
    assertThat(window.failure()).hasMessage("gone");
  }

  private static Cursor message(int tag) {
    return new Cursor(tag, "m" + tag);
  }
}

package io.amqprelay.relay.replay;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.store.Cursor;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConfirmWindowTest {
  private final List<String> heard = new ArrayList<>();
  private final List<String> confirmed = new ArrayList<>();
  private final ConfirmWindow window =
      new ConfirmWindow(
          new Republisher.Observer() {
            @Override
            public void sent(String id, boolean exact) {
              heard.add("sent");
            }

            @Override
            public void confirmed(String id, boolean exact) {
              confirmed.add(id);
            }

            @Override
            public void skipped(String id, String reason) {
              heard.add(id + " " + reason);
            }
          });

  @BeforeEach
  void publishFour() {
    for (int tag = 1; tag <= 4; tag++) {
      window.published(tag, new ConfirmWindow.Copy(message(tag), true));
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
    assertThat(heard).containsExactly("sent", "sent", "sent", "sent");
  }

  @Test
  void anUnroutableMessageIsNamedAndPassed() {
    window.returned("m2", "unroutable", true);
    window.answered(4, true, true);

    assertThat(heard).containsExactly("sent", "m2 unroutable", "sent", "sent");
    assertThat(window.position()).isEqualTo(message(4));
    assertThat(window.failure()).isNull();
  }

  @Test
  void itNeverPassesANackedMessageOrOneWhoseQueueIsGone() {
    window.answered(3, false, false);
    window.returned("m2", "gone", false);
    window.answered(4, true, true);

    assertThat(window.position()).isEqualTo(message(1));
    assertThat(window.failure()).hasMessage("message m2: gone");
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

  @Test
  void copiesAfterARefusedOneAreStillKnownAsConfirmed() {
    window.answered(1, false, false);
    window.returned("m2", "gone", false);
    window.returned("m3", "unroutable", true);
    window.answered(4, true, true);
    assertThat(confirmed).containsExactly("m4");
  }
}

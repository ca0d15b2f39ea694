package io.amqprelay.store.open;

import static io.amqprelay.store.DeadLetterState.DISMISSED;
import static io.amqprelay.store.DeadLetterState.OPEN;
import static io.amqprelay.store.DeadLetterState.RETRIED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.StateChange;
import io.amqprelay.store.states.StateLog;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StateLogTest {
  @AutoClose final StoreInMemory relay = new StoreInMemory();

  private final MessageContent a = message("a", 1);
  private final MessageContent b = message("b", 2);

  @BeforeEach
  void createMessageDatabase() {
    relay.couch.client.database("db").create();
  }

  private static MessageContent message(String id, long seq) {
    return new DocumentContent(Json.object().put("_id", id).put("seq", seq), () -> null);
  }

  /** The log as another process reads it. */
  private StateLog log() {
    StateLog log = new StateLog(relay.couch.client.database("db"), relay.clock);
    log.refresh();
    return log;
  }

  private StateChange to(DeadLetterState state, String note) {
    relay.clock.advance(Duration.ofMillis(1));
    return new StateChange(state, relay.clock.instant(), "ada", note, null);
  }

  @Test
  void anotherProcessReadsTheLastChangeOfEachMessage() {
    List<MessageContent> many =
        IntStream.range(0, 1_000).mapToObj(n -> message("m" + n, n)).toList();
    StateChange last = to(DISMISSED, "why");
    log().change(many, it -> true, to(RETRIED, null));
    log().change(many, it -> it.seq() == 7, last);

    StateLog log = log();

    assertThat(many).filteredOn(it -> log.of(it) == RETRIED).hasSize(999);
    assertThat(log.lastChange(many.get(7))).isEqualTo(last);
    assertThat(log.of(message("m7", 8))).as("the id, stored anew").isEqualTo(OPEN);
  }

  @Test
  void aWriterThatIsOvertakenChangesOnlyWhatIsLeft() {
    StateLog slow = log();
    AtomicBoolean overtaken = new AtomicBoolean();

    List<MessageContent> changed =
        slow.change(
            List.of(a, b),
            it -> {
              if (!overtaken.getAndSet(true)) {
                log().change(List.of(a), any -> true, to(DISMISSED, null));
              }
              return slow.of(it).isOpen();
            },
            to(RETRIED, null));

    assertThat(changed).containsExactly(b);
    assertThat(Stream.of(a, b).map(log()::of)).containsExactly(DISMISSED, RETRIED);
  }

  @Test
  void aLogThatWasDeletedAndBegunAnewIsReadAnew() {
    StateLog log = log();
    log.change(List.of(a), it -> true, to(RETRIED, null));
    relay.couch.databases.remove("db-states");
    log().change(List.of(b), it -> true, to(DISMISSED, null));

    log.refresh();

    assertThat(Stream.of(a, b).map(log::of)).containsExactly(OPEN, DISMISSED);
  }

  @Test
  void anErasureTakesAMessageAndItsNoteAndLeavesTheOthersStates() {
    log().change(List.of(a, b), it -> true, to(DISMISSED, "about Grace"));

    log().erase(List.of(new Cursor(1, "a")));

    assertThat(Stream.of(a, b).map(log()::of)).containsExactly(OPEN, DISMISSED);
    assertThat(log().lastChange(b).note()).isNull();
  }

  @Test
  void aDatabaseThatOnlyHasTheNameIsNotWrittenTo() {
    relay.couch.client.database("db-states").create();
    relay.db("db-states").put("texas", null, Json.object());

    assertThatThrownBy(() -> log().change(List.of(a), it -> true, to(RETRIED, null)))
        .hasMessageContaining("holds other documents");
    assertThat(relay.db("db-states").ids()).containsExactly("texas");
  }

  @Test
  void retentionDropsAStateOnlyAfterItsMessage() {
    relay.configure("{'db': {'keep': '10m', 'period': '10m'}}");
    MessageContent old = storeAndDismiss("old");
    runFor(15);
    MessageContent recent = storeAndDismiss("recent");
    assertThat(log().of(old)).isEqualTo(DISMISSED);

    runFor(9);

    assertThat(relay.store.get("old")).isNull();
    assertThat(Stream.of(old, recent).map(log()::of)).containsExactly(OPEN, DISMISSED);
    assertThat(relay.db("db-states").ids()).hasSize(1);

    runFor(20);

    assertThat(log().of(recent)).isEqualTo(OPEN);
    assertThat(log().change(List.of(a), it -> true, to(RETRIED, null))).containsExactly(a);
    assertThat(relay.db("db-states").ids()).containsExactly("000000000002", "000000000003");
  }

  private MessageContent storeAndDismiss(String id) {
    relay.append(List.of(relay.message(id, Duration.ZERO)));
    MessageContent stored = relay.store.get(id);
    log().change(List.of(stored), it -> true, to(DISMISSED, "note"));
    return stored;
  }

  private void runFor(int minutes) {
    for (int i = 0; i < minutes; i++) {
      relay.run(1);
      relay.clock.advance(Duration.ofSeconds(59));
    }
  }

  @Test
  void aFirstReadThatFailsHalfwayForgetsNoState() {
    log().change(List.of(a), it -> true, to(RETRIED, null));
    StateLog log = new StateLog(relay.couch.client.database("db"), relay.clock);
    relay.couch.fails = request -> request.endsWith("/000000000002");
    assertThatThrownBy(log::refresh).hasMessageContaining("a damaged file");
    relay.couch.fails = request -> false;
    log.refresh();
    assertThat(log.of(a)).isEqualTo(RETRIED);
  }
}

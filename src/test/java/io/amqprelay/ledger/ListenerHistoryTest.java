package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ListenerHistoryTest {
  private final ListenerHistory history = new ListenerHistory();

  @BeforeEach
  void addOne() {
    history.added("a", "queue-a");
  }

  @Test
  void anAddedListenerMustBeThere() {
    assertThat(breaches("a")).isEmpty();
    assertThat(breaches()).containsExactly("listener a has vanished from the config");
  }

  @Test
  void anAddedListenerMustHaveItsQueue() {
    assertThat(history.missingQueues("queue-a"::equals)).isEmpty();
    assertThat(history.missingQueues(queue -> false))
        .containsExactly("listener a has lost its queue queue-a");
  }

  @Test
  void aRemovedListenerMustStayRemoved() {
    assertThat(history.removed("a", true)).isEmpty();
    assertThat(breaches()).isEmpty();
    assertThat(history.missingQueues(queue -> false)).isEmpty();
    assertThat(breaches("a")).containsExactly("listener a was removed, and is in the config");
  }

  @Test
  void aRemoveThatFindsNothingShowsThatTheListenerHadVanished() {
    assertThat(history.removed("a", false)).contains("listener a had vanished before its removal");
  }

  @Test
  void aRemoveWithNoResultAllowsBothUntilAnotherHasOne() {
    history.removeInDoubt("a");
    assertThat(breaches()).isEmpty();
    assertThat(breaches("a")).isEmpty();

    assertThat(history.removed("a", false)).isEmpty();
    assertThat(breaches("a")).hasSize(1);
  }

  @Test
  void anAddWithNoResultMayTakeEffectEvenAfterItsRemove() {
    history.addInDoubt("b");
    assertThat(breaches("a")).isEmpty();
    history.removeInDoubt("b");
    assertThat(history.removed("b", false)).isEmpty();
    assertThat(breaches("a", "b")).isEmpty();
  }

  private List<String> breaches(String... ids) {
    return history.breachesIn("the config", List.of(ids));
  }
}

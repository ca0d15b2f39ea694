package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.ledger.Schedule.Step;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  @Test
  void theSeedDecidesTheSchedule() {
    assertThat(Schedule.of(1, 100))
        .hasSize(100)
        .isEqualTo(Schedule.of(1, 100))
        .isNotEqualTo(Schedule.of(2, 100));
  }

  @Test
  void aShortRunHasEveryFault() {
    assertThat(Schedule.of(3, FaultType.values().length))
        .extracting(Step::type)
        .containsExactlyInAnyOrder(FaultType.values());
  }

  @Test
  void aLongRunStallsBothServersPastTheHeartbeat() {
    assertThat(Schedule.of(4, 50))
        .filteredOn(step -> step.length().equals(Schedule.LONG_STALL))
        .extracting(Step::type)
        .containsOnly(FaultType.STALL_RABBITMQ, FaultType.STALL_COUCHDB);
  }
}

package io.amqprelay.ledger;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.ledger.ClusterSchedule.ClusterStep;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterScheduleTest {
  private static final List<ClusterFaultType> ALL = List.of(ClusterFaultType.values());

  @Test
  void theSeedDecidesTheSchedule() {
    assertThat(ClusterSchedule.of(1, 100, ALL))
        .hasSize(100)
        .isEqualTo(ClusterSchedule.of(1, 100, ALL))
        .isNotEqualTo(ClusterSchedule.of(2, 100, ALL));
  }

  @Test
  void aShortRunHasEveryFault() {
    assertThat(ClusterSchedule.of(3, ALL.size(), ALL))
        .extracting(ClusterStep::type)
        .containsExactlyInAnyOrderElementsOf(ALL);
  }

  @Test
  void aFullRunHasEveryFaultSeveralTimes() {
    for (int seed = 0; seed < 50; seed++) {
      assertThat(
              ClusterSchedule.of(seed, 100, ALL).stream()
                  .collect(groupingBy(ClusterStep::type, counting())))
          .hasSameSizeAs(ALL)
          .allSatisfy((type, count) -> assertThat(count).isGreaterThanOrEqualTo(3));
    }
  }

  @Test
  void noFaultOfRabbitMqFollowsAnother() {
    var steps = ClusterSchedule.of(5, 100, ALL);
    for (int i = 1; i < steps.size(); i++) {
      assertThat(steps.subList(i - 1, i + 1))
          .anyMatch(step -> step.type().server != Server.RABBITMQ);
    }
  }

  @Test
  void everyFaultThatLeavesAMajorityLastsUntilStoringAtLeastOnceAndNoOtherDoes() {
    assertThat(ClusterSchedule.of(4, 100, ALL))
        .filteredOn(ClusterStep::untilStoring)
        .extracting(ClusterStep::type)
        .hasSameElementsAs(ALL.stream().filter(type -> !type.takesMajority()).toList());
  }
}

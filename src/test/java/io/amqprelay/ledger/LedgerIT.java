package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Progress;
import io.amqprelay.harness.Servers;
import io.amqprelay.harness.Site;
import io.amqprelay.ledger.Schedule.Step;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LedgerIT {
  private static final long SEED = 1;

  @Test
  void everyPromiseHoldsThroughEachKindOfFault() throws IOException {
    List<Step> steps = Schedule.of(SEED, FaultType.values().length);
    try (Servers servers = Servers.start();
        Progress progress = new Progress()) {
      Report report = Ledger.run(servers, 20_000, steps, SEED, progress);

      assertThat(report.breaches()).as("%n%s%n", report).isEmpty();
      assertThat(report.strikes())
          .filteredOn(strike -> strike.inFlight() > 0)
          .extracting(Strike::type)
          .containsExactlyInAnyOrder(FaultType.values());
      assertThat(report.total(Tally::confirmed)).isGreaterThanOrEqualTo(20_000);
      assertThat(report.total(Tally::copies)).isPositive();
      assertThat(report.total(Tally::redelivered)).isPositive();
    }
  }

  @Test
  void aConsumerThatAcksFirstIsCaughtLosingMessages() {
    Report report = acksFirst(List.of(new Step(FaultType.KILL_RELAY, 0, 0.5, Duration.ZERO)));

    assertThat(report.total(Tally::lost)).isPositive();
    assertThat(report.toString()).contains("BREACHED");
  }

  @Test
  void theSameConsumerPassesWhenNothingKillsIt() {
    Report report = acksFirst(List.of());

    assertThat(report.breaches()).as("%n%s%n", report).isEmpty();
    assertThat(report.total(Tally::confirmed)).isEqualTo(1_500);
  }

  private static Report acksFirst(List<Step> steps) {
    try (Site site = new Site(Servers.shared());
        Phase phase = new Phase(site, new AcksFirst(), 1, SEED, progress -> {})) {
      return phase.run(1_500, steps);
    }
  }
}

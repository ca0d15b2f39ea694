package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void aRecoveryPastTheLimitIsABreach() {
    assertThat(recoveringIn(Report.RECOVERY_LIMIT).breaches()).isEmpty();
    assertThat(recoveringIn(Report.RECOVERY_LIMIT.plusSeconds(1)).breaches())
        .singleElement()
        .asString()
        .startsWith("slow recovery: kill CouchDB");
  }

  @Test
  void aRunThatGotStuckIsABreach() {
    assertThat(new Report(List.of(), List.of(), List.of("stuck")).toString())
        .endsWith("BREACHED:\n  stuck");
  }

  private static Report recoveringIn(Duration time) {
    Strike strike = new Strike(FaultType.KILL_COUCHDB, 1, 0, 0, time.toNanos());
    return new Report(List.of(), List.of(strike), List.of());
  }
}

package io.amqprelay.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void aRecoveryPastTheLimitIsABreach() {
    assertThat(recoveringIn(LedgerReport.RECOVERY_LIMIT).breaches()).isEmpty();
    assertThat(recoveringIn(LedgerReport.RECOVERY_LIMIT.plusSeconds(1)).breaches())
        .singleElement()
        .asString()
        .startsWith("slow recovery: kill CouchDB");
  }

  @Test
  void aRunThatGotStuckIsABreach() {
    assertThat(new LedgerReport(List.of(), List.of(), List.of("stuck")).toString())
        .endsWith("BREACHED:\n  stuck");
  }

  private static LedgerReport recoveringIn(Duration time) {
    InjectedFault fault = new InjectedFault(FaultType.KILL_COUCHDB, 1, 0, 0, time.toNanos());
    return new LedgerReport(List.of(), List.of(fault), List.of());
  }
}

package io.amqprelay.ledger;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.ProgressLine;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import io.amqprelay.ledger.Schedule.Step;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LedgerIT {
  private static final long SEED = 1;

  @Test
  void everyPromiseHoldsThroughEachKindOfFault() throws IOException {
    List<Step> steps = Schedule.of(SEED, FaultType.values().length);
    try (ServerPair servers = ServerPair.start();
        ProgressLine progress = new ProgressLine()) {
      LedgerReport report = Ledger.run(servers, 20_000, steps, SEED, null, progress);

      assertThat(report.breaches()).as("%n%s%n", report).isEmpty();
      assertThat(report.faults())
          .filteredOn(fault -> fault.inFlight() > 0)
          .extracting(InjectedFault::type)
          .containsExactlyInAnyOrder(FaultType.values());
      assertThat(report.total(MessageCounts::confirmed)).isGreaterThanOrEqualTo(20_000);
      assertThat(report.total(MessageCounts::copies)).isPositive();
      assertThat(report.total(MessageCounts::redelivered)).isPositive();
    }
  }

  @Test
  void aConsumerThatAcksFirstIsCaughtLosingMessages() {
    LedgerReport report = acksFirst(List.of(new Step(FaultType.KILL_RELAY, 0, 0.5, Duration.ZERO)));

    assertThat(report.total(MessageCounts::lost)).isPositive();
    assertThat(report.toString()).contains("BREACHED");
  }

  @Test
  void theSameConsumerPassesWhenNothingKillsIt() {
    LedgerReport report = acksFirst(List.of());

    assertThat(report.breaches()).as("%n%s%n", report).isEmpty();
    assertThat(report.total(MessageCounts::confirmed)).isEqualTo(1_500);
  }

  @Test
  void aDocumentWithAConflictingRevisionIsReported() {
    try (Site site = new Site(ServerPair.shared())) {
      site.couch().createDb(site.messageDb());
      var revisions =
          "{_id: 'twin', _rev: '1-a'}, {_id: 'twin', _rev: '1-b'}, {_id: 'one', _rev: '1-a'}";
      site.couch()
          .post(
              site.messageDb() + "/_bulk_docs", json("{new_edits: false, docs: [%s]}", revisions));
      List<String> conflicted = new ArrayList<>();

      LedgerDocument.byFeed(site.couch(), site.messageDb(), conflicted::add);

      assertThat(conflicted).containsExactly("twin");
    }
  }

  private static LedgerReport acksFirst(List<Step> steps) {
    try (Site site = new Site(ServerPair.shared());
        Phase phase = new Phase(site, new AcksFirst(), 1, SEED, progress -> {})) {
      return phase.run(1_500, steps);
    }
  }
}

package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.proxy.Fault;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ClusterSelectionsIT {
  final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);

  /** Without its node, {@code _changes} goes to another copy, and repeats some changes. */
  @Test
  void answersEqualAPlainScanThroughTheLossOfANodeAndOfTheLeader() {
    var check = new SelectionCheck(site, Long.getLong("seed", 13));
    check.publish(1_200);
    check.awaitAllStored();
    IndexProbe.awaitSaved(site, site.messageDb(), 1_000);
    check.compareSelections(10);

    try (Fault dead = cluster.kill(COUCHDB, 1)) {
      check.publish(1_100);
      check.killLeader();
      check.awaitAllStored();
      check.editDirectly();
      check.compareCounts();
      check.compareSelections(15);
      IndexProbe.awaitSaved(site, site.messageDb(), 1_300);
      check.awaitIndexed();
      check.compareCounts();
      check.compareSelections(15);
    }
    assertThat(check.selecting()).isGreaterThan(15);
  }
}

package io.amqprelay.e2e.reading;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Fixture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code -Dseed=N} tries other messages and selections. */
class RandomSelectionsIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  @Tag("slow")
  void answersEqualAPlainScanThroughKillsAndEditsWithTwoRelaysWriting() {
    var check = new SelectionCheck(site, Long.getLong("seed", 12));
    check.publish(1_300);
    check.awaitAllStored();
    IndexProbe.awaitSaved(site, site.messageDb(), 1_000);

    for (int round = 0; round < 2; round++) {
      check.publish(1_100);
      check.killLeader();
      check.compareSelections(10);
      check.awaitAllStored();
      check.editDirectly();
      check.compareCounts();
      check.compareSelections(15);
    }

    IndexProbe.awaitSaved(site, site.messageDb(), 2_500);
    check.awaitIndexed();
    check.compareSelections(20);
    check.compareCounts();
    assertThat(check.selecting()).isGreaterThan(30);
    var view = site.couch().get(site.messageDb() + "/_design/feeds/_info");
    assertThat(view.at("/view_index/update_seq").asInt())
        .as("the lazy view is not built")
        .isLessThan(100);
  }
}

package io.amqprelay.faults.cluster;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What {@code add} says of a queue that only one of the broker's nodes holds. */
@Tag("slow")
class UnreplicatedQueueIT {
  private final Cluster cluster = Cluster.shared();
  @RegisterExtension final Fixture site = new Fixture(cluster);
  private final String classic = site.name("classic");

  @Test
  void givenSeveralNodesAddWarnsOfWhatTheQueueIsWhateverTheSetting() {
    site.startRelay();
    assertThat(site.cli().run("add", classic, "--exchange", classic).ok().err())
        .contains("warning: the queue amqp-relay." + classic + " is not replicated", "queue-type");

    site.editConfig(config -> config.put("queue-type", "quorum"));

    assertThat(site.rpc().add(Site.spec(site.name("quorum"))).has("warnings")).isFalse();
    assertThat(site.rpc().add(Site.spec(classic)).path("warnings").toString())
        .contains("is not replicated");
    var exclusive = json("{queue: {queue: '%s', exclusive: true}}", site.name("exclusive"));
    assertThat(site.rpc().add(exclusive).path("warnings").toString())
        .contains("is not replicated", "only a durable queue");
  }

  @Test
  void givenOneNodeItDoesNot() {
    site.startRelay(cluster.through(site.cli(), 1));

    assertThat(site.rpc().add(Site.spec(classic)).has("warnings")).isFalse();
  }
}

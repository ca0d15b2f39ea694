package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Installed;
import io.amqprelay.harness.ManualPage;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the README's examples as a reader would paste them, in the unpacked package. */
class ReadmeIT {
  @AutoClose final Installed installed = Installed.fromPackage();

  @Test
  void theExamplesStoreAMessageAndPrintItsFeed() {
    var examples =
        ManualPage.read("README.md").blocks("With your own servers").stream()
            .filter(block -> block.language().equals("sh"))
            .map(ManualPage.Block::text)
            .collect(Collectors.joining());
    var servers = ServerPair.shared();

    // The trap stops the relay if an example fails; "wait" hangs if the examples forget to.
    var script =
        "set -eo pipefail; trap 'jobs -p | xargs -r kill' EXIT; cd \"$0\"\n" + examples + "wait";
    var result =
        Program.run(
                List.of("bash", "-c", script, installed.root().toString()),
                Map.of("COUCHDB_URL", servers.couchUrl(), "AMQP_URL", servers.amqpUrl()))
            .ok();

    var stored = new PlainCouchClient(servers.couchUrl()).documents("amqp-messages");
    assertThat(stored).isNotEmpty();
    assertThat(result.out()).contains(texts(stored, "/feed"));
  }
}

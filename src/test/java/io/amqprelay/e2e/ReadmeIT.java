package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Runs the README's examples as a reader would paste them. */
class ReadmeIT {
  private static final Pattern SECTION =
      Pattern.compile(
          "^#+ With your own servers$(.*?)(?=^## |\\z)", Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern BLOCK =
      Pattern.compile("^```sh$(.*?)^```$", Pattern.MULTILINE | Pattern.DOTALL);

  @Test
  void theExamplesStoreAMessageAndPrintItsFeed() throws IOException {
    var section =
        SECTION
            .matcher(Files.readString(Checkout.root().resolve("README.md")))
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    var examples =
        BLOCK.matcher(section).results().map(block -> block.group(1)).collect(Collectors.joining());
    var servers = ServerPair.shared();

    // The trap stops the relay if an example fails; "wait" hangs if the examples forget to.
    var script = "set -eo pipefail; trap 'jobs -p | xargs -r kill' EXIT" + examples + "wait";
    var result =
        Program.run(
                List.of("bash", "-c", script),
                Map.of("COUCHDB_URL", servers.couchUrl(), "AMQP_URL", servers.amqpUrl()))
            .ok();

    var stored = new PlainCouchClient(servers.couchUrl()).documents("amqp-messages");
    assertThat(stored).isNotEmpty();
    assertThat(result.out()).contains(texts(stored, "/feed"));
  }
}

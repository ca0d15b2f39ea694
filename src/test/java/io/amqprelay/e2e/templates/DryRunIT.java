package io.amqprelay.e2e.templates;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Result;
import io.amqprelay.harness.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code add --dry-run}. */
class DryRunIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final String ID = site.name("posts");
  private static final ObjectNode SPEC =
      Site.spec(ID)
          .set(
              "command",
              json("{filter: 'to', feed: 'u.${body.to}', document: {k: '${routing_key}'}}"));
  private static String file;

  @BeforeAll
  static void saveTheSpec(@TempDir Path folder) throws IOException {
    file = Files.writeString(folder.resolve("spec.json"), SPEC.toString()).toString();
  }

  private static Result dryRun(String sample) {
    return site.cli()
        .runWithInput(
            sample.getBytes(UTF_8),
            "add",
            "--json",
            file,
            "--dry-run",
            "--sample=-",
            "--routing-key=k");
  }

  @Test
  void itPrintsWhatTheRelayThenStoresAndChangesNothing() {
    site.startRelay();
    var before = site.settledConfig();
    var sample = "\uFEFF{\"to\": [\"ada\", \"é\"]}\r\n";

    var printed = (ObjectNode) dryRun(sample).json();

    assertThat(site.config()).isEqualTo(before);
    assertThat(site.amqp().exchangeExists(ID)).isFalse();
    site.rpc().add(SPEC);
    site.amqp().publish(ID, "k", sample);
    var stored = (ObjectNode) site.awaitFeed("u.é", 1).get(0);
    var byChance = List.of("_id", "_rev", "seq", "received");
    assertThat(printed.remove(byChance)).isEqualTo(stored.remove(byChance));
  }

  @Test
  void itNamesAFeedThatTheSampleHasNoValueFor() {
    assertThat(dryRun("{\"to\": []}").ok().err()).contains("no value for the feed u.${body.to}");
    assertThat(dryRun("{\"to\": \"ada\"}").ok().err()).isEmpty();
  }

  @Test
  void itSaysWhyNothingWouldBeStored() {
    var dropped = dryRun("{}").ok();
    assertThat(dropped.out()).isEmpty();
    assertThat(dropped.err()).contains("the filter drops");

    var rejected = dryRun("words");
    assertThat(rejected.exit()).isEqualTo(1);
    assertThat(rejected.err()).contains("would be rejected", "not JSON");
  }

  @Test
  void itWarnsOfPathsThatTheSampleLacks(@TempDir Path folder) throws IOException {
    var yaml =
        """
        - id: right
          queue: a
          command:
            drop: [body.card.number, properties.headers.authorization]
            dedupe: ${properties.headers.cloudEvents:id}
        - id: typos
          queue: b
          command:
            drop: [body.card.nubmer, body.card.number, properties.headers.auth]
            dedupe: ${body.sorce}
        """;
    var specs = Files.writeString(folder.resolve("listeners.yaml"), yaml);

    assertThat(warnings(specs, "right")).isEmpty();
    assertThat(warnings(specs, "typos"))
        .hasLineCount(3)
        .contains("no body.card.nubmer in", "no properties.headers.auth in", "dedupe names");
  }

  private static String warnings(Path specs, String id) {
    return Cli.bare()
        .runWithInput(
            "\uFEFF{\"card\": {\"number\": 4111}}".getBytes(UTF_8),
            "add",
            id,
            "--json=" + specs,
            "--dry-run",
            "--sample=-",
            "--header=Authorization=x",
            "--header=cloudEvents:id=1")
        .ok()
        .err();
  }

  @Test
  void withoutASampleItPrintsTheSpecWithItsDefaults() {
    assertThat(Cli.bare().run("add", "a", "--exchange", "e", "--dry-run").json())
        .isEqualTo(
            json(
                "{id: 'a', exchange: [{exchange: 'e'}], binding: [{exchange: 'e', 'routing-key': '#'}]}"));
  }

  @Test
  void aSampleWithoutDryRunAddsNothing() {
    var refused = site.cli().run("add", "--json", file, "--sample", file);
    assertThat(refused.exit()).isEqualTo(2);
    assertThat(refused.err()).contains("--sample: needs --dry-run");
  }
}

package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Result;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How {@code bin/servers} chooses, with a fake Docker whose engine runs, and no micromamba. */
class ServersScriptIT {
  private static final String NO_PLUGIN = "echo 'unknown flag' >&2; exit 125";
  private static final List<String> TOOLS =
      List.of("bash", "cksum", "cut", "dirname", "mkdir", "rm", "sort");

  @TempDir Path folder;

  @BeforeEach
  void linkTheToolsThatTheScriptUses() throws IOException {
    for (String tool : TOOLS) {
      Path real =
          Stream.of(System.getenv("PATH").split(File.pathSeparator))
              .map(entry -> Path.of(entry, tool))
              .filter(Files::isExecutable)
              .findFirst()
              .orElseThrow();
      Files.createSymbolicLink(folder.resolve(tool), real);
    }
  }

  /** JUnit would warn of each link that leads out of its folder. */
  @AfterEach
  void unlinkTheTools() throws IOException {
    for (String tool : TOOLS) {
      Files.delete(folder.resolve(tool));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo 2.23.1", "echo v2.100.0-desktop.1", "echo 5.0.0"})
  void usesComposeWhereItIsNewEnough(String version) throws IOException {
    assertThat(up(version, "").ok().err()).contains("(compose)");
  }

  @ParameterizedTest
  @ValueSource(strings = {NO_PLUGIN, "echo 2.9.0", "echo 2.23.0"})
  void otherwiseTurnsToTheNativeServersAndNamesWhatIsMissing(String version) throws IOException {
    var result = up(version, "");

    assertThat(result.exit()).isOne();
    assertThat(result.err())
        .contains("(native)", "put micromamba on PATH", "Compose plugin, 2.23.1 or later")
        .doesNotContain("unknown flag");
  }

  @ParameterizedTest
  @ValueSource(strings = {NO_PLUGIN, "echo 2.23.0"})
  void namesTheFixWhereComposeWasAskedFor(String version) throws IOException {
    var result = up(version, "compose");

    assertThat(result.exit()).isOne();
    assertThat(result.err()).contains("install Docker's Compose plugin").hasLineCount(1);
  }

  /** {@code version} is the shell code that answers {@code docker compose version}. */
  private Result up(String version, String serversBy) throws IOException {
    Path docker = folder.resolve("docker");
    Files.writeString(docker, "#!/bin/sh\nif [ \"$2\" = version ]; then " + version + "; fi\n");
    assertThat(docker.toFile().setExecutable(true)).isTrue();
    return Program.run(
        List.of(Checkout.root().resolve("bin/servers").toString(), "up", "couchdb"),
        Map.of(
            "PATH", folder.toString(),
            "XDG_CACHE_HOME", folder.resolve("cache").toString(),
            "SERVERS_DIR", folder.resolve("servers").toString(),
            "SERVERS_BY", serversBy,
            "COUCHDB_PORT", String.valueOf(Ports.free())));
  }
}

package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Installed;
import io.amqprelay.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The tar.gz, unpacked away from the checkout. {@link ReadmeIT} runs its first feed. */
class PackageIT {
  private static final String MAIN_FROM_ARCHIVE = "cli.Main source: shared objects file";

  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose final Installed installed = Installed.fromPackage();

  @Test
  @Tag("slow")
  void theClassArchiveIsUsedAndChangesNoOutputAfterAMove() throws IOException {
    Cli cli = site.cli().withProgram(installed.launcher());
    Cli logging = cli.withEnv("JAVA_OPTS", "-Xlog:class+load");
    var version = cli.run("--version").ok();
    assertThat(logging.run("--version").out()).doesNotContain(MAIN_FROM_ARCHIVE);

    installed.archiveClasses(cli);
    assertThat(logging.run("--version").out()).contains(MAIN_FROM_ARCHIVE);

    var moved = Files.move(installed.root(), installed.root().resolveSibling("another folder"));
    assertThat(cli.withProgram(moved.resolve("bin/amqp-relay")).run("--version"))
        .isEqualTo(version);
  }

  @Test
  void aLinkToTheLauncherRunsAndCompletesOptions() throws IOException {
    var links = Files.createDirectory(installed.root().resolveSibling("links"));
    Files.createSymbolicLink(links.resolve("amqp-relay"), installed.launcher());
    var script =
        """
        source "$ROOT/share/amqp-relay.bash"
        COMP_LINE='amqp-relay republish --to-o' COMP_WORDS=(amqp-relay republish --to-o) COMP_CWORD=2
        _complete_amqp-relay
        echo "${COMPREPLY[@]}"
        """;
    var env =
        Map.of("ROOT", installed.root().toString(), "PATH", links + ":" + System.getenv("PATH"));

    assertThat(Program.run(List.of("bash", "-c", script), env).out()).isEqualTo("--to-origin\n");
    assertThat(installed.root().resolve("share/amqp-relay.service"))
        .content()
        .contains("/bin/amqp-relay run");
  }
}

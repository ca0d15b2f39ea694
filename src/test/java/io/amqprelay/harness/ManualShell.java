package io.amqprelay.harness;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the manual's commands in bash, with a site's databases in place of the default ones. */
public final class ManualShell {
  private final Site site;
  private final Path folder;
  private final Map<String, String> env;

  /** Commands run in the folder, and {@code amqp-relay} is the jar of {@code cli}. */
  public ManualShell(Site site, Cli cli, Path folder) {
    this.site = site;
    this.folder = folder;
    env = new HashMap<>(cli.env());
    env.put("PATH", folder + ":" + System.getenv("PATH"));
    Unchecked.run(() -> writeLauncher(cli));
  }

  /** Runs commands to their end; throws at the first that fails. */
  public Result run(String commands) {
    try (Program shell = start(commands)) {
      return shell.awaitExit(Duration.ofMinutes(2)).ok();
    }
  }

  /** Starts commands, and does not wait for them. */
  public Program start(String commands) {
    String script =
        commands
            .replace("/amqp-relay", "/" + site.configDb())
            .replace("/amqp-messages", "/" + site.messageDb());
    return new Program(List.of("bash", "-ec", script), env, folder, new byte[0]);
  }

  private void writeLauncher(Cli cli) throws Exception {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(cli.jvmFlags());
    words.addAll(ClassArchive.flags(cli.program()));
    words.addAll(List.of("-jar", cli.program().toString()));
    Path launcher = folder.resolve("amqp-relay");
    Files.writeString(
        launcher, words.stream().collect(joining("' '", "#!/bin/sh\nexec '", "' \"$@\"\n")));
    Files.setPosixFilePermissions(launcher, PosixFilePermissions.fromString("rwx------"));
  }
}

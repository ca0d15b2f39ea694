package io.amqprelay.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The released relay, for {@link Cli#withProgram} in tests of a rolling upgrade. The first use
 * builds it from git's history, so tag such a test {@code slow}.
 */
public final class ReleasedJar {
  private static final String COMMIT = "5079f26";

  private ReleasedJar() {}

  /** The jar that the system property {@code released.jar} names, or else the one built here. */
  public static synchronized Path path() {
    String given = System.getProperty("released.jar");
    if (given != null) {
      return Checkout.root().resolve(given);
    }
    Path jar = Checkout.root().resolve("src/test/target/amqp-relay-" + COMMIT + ".jar");
    if (!Files.exists(jar)) {
      build(jar);
    }
    return jar;
  }

  private static void build(Path jar) {
    if (Program.run(List.of("git", "cat-file", "-e", COMMIT), Map.of()).exit() != 0) {
      throw new IllegalStateException(
          "git has no commit " + COMMIT + "; fetch the whole history, or set -Dreleased.jar=JAR");
    }
    try (var folder = TempFolder.create()) {
      String source = folder.path().toString();
      run("git", "archive", "--output", source + "/source.tar", COMMIT);
      run("tar", "-xf", source + "/source.tar", "-C", source);
      run(
          "mvn",
          "-B",
          "-q",
          "-f",
          source,
          "-Dquick",
          "-Dmaven.test.skip",
          "-pl",
          "commands",
          "-am",
          "package");
      Unchecked.run(() -> Files.move(folder.path().resolve("commands/target/amqp-relay.jar"), jar));
    }
  }

  private static void run(String... command) {
    Program.run(List.of(command), Map.of()).ok();
  }
}

package io.amqprelay.harness;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;

/** A relay in a folder of its own, away from the checkout. */
public final class Installed implements AutoCloseable {
  private final TempFolder folder = TempFolder.create();

  private Installed() {
    Unchecked.run(() -> Files.createDirectory(root()));
  }

  /** Unpacks the package that the build made. */
  public static Installed fromPackage() {
    var installed = new Installed();
    var file = Checkout.root().resolve("commands/target/amqp-relay-" + version() + ".tar.gz");
    var root = installed.root().toString();
    Program.run(
            List.of("tar", "-xzf", file.toString(), "-C", root, "--strip-components", "1"),
            Map.of())
        .ok();
    return installed;
  }

  /** Another build's jar, with this checkout's launcher and so with the same JVM flags. */
  public static Installed fromJar(Path jar) {
    var installed = new Installed();
    Unchecked.run(
        () -> {
          Files.createDirectory(installed.launcher().getParent());
          Files.copy(
              Checkout.root().resolve("bin/amqp-relay"), installed.launcher(), COPY_ATTRIBUTES);
          Files.copy(
              jar,
              Files.createDirectory(installed.root().resolve("lib")).resolve("amqp-relay.jar"));
        });
    return installed;
  }

  private static String version() {
    return Unchecked.get(
        () -> {
          try (var jar =
              new JarFile(Checkout.root().resolve("commands/target/amqp-relay.jar").toFile())) {
            return jar.getManifest().getMainAttributes().getValue("Implementation-Version");
          }
        });
  }

  public Path root() {
    return folder.path().resolve("relay");
  }

  public Path launcher() {
    return root().resolve("bin/amqp-relay");
  }

  /** Runs the package's script, with the servers of this command line. */
  public Installed archiveClasses(Cli cli) {
    cli.withProgram(root().resolve("bin/archive-classes")).run().ok();
    return this;
  }

  @Override
  public void close() {
    folder.close();
  }
}

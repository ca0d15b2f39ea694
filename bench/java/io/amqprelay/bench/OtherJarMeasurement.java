package io.amqprelay.bench;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Takes a measurement on a relay from another jar, with the same servers and JVM flags. */
final class OtherJarMeasurement implements Measurement {
  private final Path jar;
  private final Measurement measurement;
  private final TempFolder folder = TempFolder.create();
  private BenchRelay other;

  OtherJarMeasurement(Path jar, Measurement measurement) {
    this.jar = jar;
    this.measurement = measurement;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    if (other == null) {
      Path launcher = copyLauncher();
      other =
          new BenchRelay(
              relay.site().servers(), site -> BenchRelay.launcher(site).withProgram(launcher));
    }
    return measurement.take(other, scale);
  }

  /** The launcher sets the JVM flags, and looks for the jar relative to itself. */
  private Path copyLauncher() throws IOException {
    Path bin = Files.createDirectories(folder.path().resolve("bin"));
    Path target = Files.createDirectories(folder.path().resolve("commands/target"));
    Files.copy(jar, target.resolve("amqp-relay.jar"));
    return Files.copy(
        Checkout.root().resolve("bin/amqp-relay"), bin.resolve("amqp-relay"), COPY_ATTRIBUTES);
  }

  @Override
  public void close() {
    try (folder) {
      if (other != null) {
        other.close();
      }
    }
  }
}
